import * as Args from '@oclif/core/args';
import { requireDaemon } from '../../services/daemon/connect';
import { revokedTokenView } from '../../views/daemon/tokens';
import { BaseCommand } from '../base';
import { messageFlag } from '../flags';

export default class TokenRevokeCommand extends BaseCommand {
  static override summary = 'Make a token useless, at once';
  static override examples = ['orgloop token revoke ci-plan'];
  static override args = { name: Args.string({ description: "The token's name", required: true }) };
  static override flags = { message: messageFlag };

  async run(): Promise<void> {
    const { args } = await this.parse(TokenRevokeCommand);
    await (await requireDaemon(this.host)).revokeToken(args);
    await this.show({ revoked: args.name }, revokedTokenView);
  }
}
