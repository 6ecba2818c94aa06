import * as Flags from '@oclif/core/flags';
import { ACTOR_CONNECTORS } from '../../services/scaffold/parts';
import { AddingCommand, nameArg, sourceFlag } from './adding';

export default class AddActorCommand extends AddingCommand {
  static override summary = 'Add an actor, with a route and a test';
  static override examples = [
    'orgloop add actor reviewer',
    'orgloop add actor worker --connector exec --source inbound',
  ];
  static override args = nameArg;
  static override flags = {
    connector: Flags.string({
      options: [...ACTOR_CONNECTORS, 'package'],
      default: 'webhook',
      summary: 'How it is woken',
    }),
    source: sourceFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AddActorCommand);
    await this.add({ kind: 'actor', name: args.name, type: flags.connector, source: flags.source });
  }
}
