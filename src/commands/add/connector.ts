import * as Flags from '@oclif/core/flags';
import { AddingCommand, nameArg } from './adding';

export default class AddConnectorCommand extends AddingCommand {
  static override summary = 'Add a webhook source or actor, with a route and a test';
  static override examples = ['orgloop add connector alerts', 'orgloop add connector reviewer --type actor'];
  static override args = nameArg;
  static override flags = {
    type: Flags.option({
      options: ['source', 'actor', 'package'] as const,
      default: 'source' as const,
      summary: 'Whether it takes events or is woken by them; package is a source whose code you write',
    })(),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AddConnectorCommand);
    const [kind, type] = flags.type === 'package' ? (['source', 'package'] as const) : [flags.type, 'webhook'];
    await this.add({ kind, name: args.name, type });
  }
}
