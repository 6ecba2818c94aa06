import * as Args from '@oclif/core/args';
import { inspectNodes } from '../services/project/inspect';
import { inspectView } from '../views/project/inspect';
import { BaseCommand } from './base';

export default class InspectCommand extends BaseCommand {
  static override summary = 'Show one node as it compiles, and the routes that use it';
  static override examples = ['orgloop inspect source github', 'orgloop inspect route.pr-review --json'];
  static override args = {
    node: Args.string({
      description: 'A name, an address, a glob or a module; or a kind, followed by a name',
      required: true,
    }),
    name: Args.string({ hidden: true }),
  };

  async run(): Promise<void> {
    const { args } = await this.parse(InspectCommand);
    await this.show(await inspectNodes(this.host, [args.node, args.name ?? []].flat()), inspectView);
  }
}
