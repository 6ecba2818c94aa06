import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { requireDaemon } from '../../services/daemon/connect';
import { newTokenView } from '../../views/daemon/tokens';
import { BaseCommand } from '../base';

export default class TokenCreateCommand extends BaseCommand {
  static override summary = 'Make a token for another machine or a dashboard';
  static override examples = ['orgloop token create ci-plan --role read', 'orgloop token create ci-apply --role apply'];
  static override args = { name: Args.string({ description: "The token's name", required: true }) };
  static override flags = {
    role: Flags.option({
      summary: 'read may plan and look; apply may also change things',
      options: ['read', 'apply'] as const,
      default: 'read',
    })(),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TokenCreateCommand);
    const daemon = await requireDaemon(this.host);
    await this.show(await daemon.createToken({ name: args.name, role: flags.role }), newTokenView);
  }
}
