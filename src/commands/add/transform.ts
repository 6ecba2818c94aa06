import * as Flags from '@oclif/core/flags';
import { TRANSFORM_TYPES } from '../../services/scaffold/parts';
import { AddingCommand, actorFlag, nameArg, sourceFlag } from './adding';

export default class AddTransformCommand extends AddingCommand {
  static override summary = 'Add a transform, with a route and a test';
  static override examples = ['orgloop add transform lookup', 'orgloop add transform once --type dedup'];
  static override args = nameArg;
  static override flags = {
    type: Flags.string({ options: [...TRANSFORM_TYPES, 'package'], default: 'script', summary: 'What does the work' }),
    source: sourceFlag,
    actor: actorFlag,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AddTransformCommand);
    await this.add({ kind: 'transform', name: args.name, ...flags });
  }
}
