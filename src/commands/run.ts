import * as Args from '@oclif/core/args';
import { runRoutes } from '../services/queue/queue';
import { runView } from '../views/queue/queue';
import { BaseCommand } from './base';
import { messageFlag } from './flags';

export default class RunCommand extends BaseCommand {
  static override summary = 'Wake a digest or batch route now, with all that waits on it';
  static override examples = ['orgloop run daily-digest'];
  static override args = { route: Args.string({ description: "A route's name, a glob or a module", required: true }) };
  static override flags = { message: messageFlag };

  async run(): Promise<void> {
    const { args } = await this.parse(RunCommand);
    await this.show(await runRoutes(this.host, args.route), runView);
  }
}
