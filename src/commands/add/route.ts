import { AddingCommand, actorFlag, nameArg, sourceFlag } from './adding';

export default class AddRouteCommand extends AddingCommand {
  static override summary = 'Add a route, with a test';
  static override examples = ['orgloop add route reviews --source github --actor engineering'];
  static override args = nameArg;
  static override flags = { source: sourceFlag, actor: actorFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(AddRouteCommand);
    await this.add({ kind: 'route', name: args.name, ...flags });
  }
}
