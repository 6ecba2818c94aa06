import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { TOKEN_ROLES } from '../../graph/token';
import { createToken } from '../../services/daemon/tokens';
import { newTokenView } from '../../views/daemon/tokens';
import { BaseCommand } from '../base';
import { durationFlag, messageFlag } from '../flags';

export default class TokenCreateCommand extends BaseCommand {
  static override summary = 'Make a token for a person, another machine or a dashboard';
  static override examples = [
    'orgloop token create ci-plan --role read',
    'orgloop token create ci-apply --role apply',
    'orgloop token create web-on-call --role operate --scope module.team.web --expires 30d',
  ];
  static override args = { name: Args.string({ description: "The token's name", required: true }) };
  static override flags = {
    role: Flags.option({
      summary: 'read may plan and look; operate may also pause, approve, cancel and change queues; apply may do all',
      options: TOKEN_ROLES,
      default: 'read',
    })(),
    scope: Flags.string({
      summary: 'Change only these nodes: an address, a glob or a module',
      helpValue: '<pattern>',
      multiple: true,
      multipleNonGreedy: true,
    }),
    expires: durationFlag({ summary: 'Stop working after this long' }),
    message: messageFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(TokenCreateCommand);
    const request = { name: args.name, role: flags.role, scope: flags.scope, lifetimeMs: flags.expires };
    await this.show(await createToken(this.host, request), newTokenView);
  }
}
