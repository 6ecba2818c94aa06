import * as Flags from '@oclif/core/flags';
import { SOURCE_CONNECTORS } from '../../services/scaffold/parts';
import { AddingCommand, actorFlag, nameArg } from './adding';

export default class AddSourceCommand extends AddingCommand {
  static override summary = 'Add a source, with a route and a test';
  static override examples = [
    'orgloop add source alerts',
    'orgloop add source repo --connector github --actor engineering',
  ];
  static override args = nameArg;
  static override flags = {
    connector: Flags.string({
      options: [...SOURCE_CONNECTORS, 'package'],
      default: 'webhook',
      summary: 'Where its events come from',
    }),
    actor: actorFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AddSourceCommand);
    await this.add({ kind: 'source', name: args.name, type: flags.connector, actor: flags.actor });
  }
}
