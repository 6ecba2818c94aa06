import * as Flags from '@oclif/core/flags';
import { AddingCommand, nameArg } from './adding';

export default class AddConnectorCommand extends AddingCommand {
  static override summary = 'Add a webhook source or actor, with a route and a test';
  static override examples = ['orgloop add connector alerts', 'orgloop add connector reviewer --type actor'];
  static override args = nameArg;
  static override flags = {
    type: Flags.option({
      options: ['source', 'actor'] as const,
      default: 'source' as const,
      summary: 'Whether it takes events or is woken by them',
    })(),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AddConnectorCommand);
    await this.add({ kind: flags.type, name: args.name, type: 'webhook' });
  }
}
