import { setPaused } from '../services/queue/queue';
import { pauseView } from '../views/queue/queue';
import { BaseCommand } from './base';
import { messageFlag, nodeSelection } from './flags';

export default class ResumeCommand extends BaseCommand {
  static override summary = 'Deliver again to a paused actor or route';
  static override examples = ['orgloop resume actor engineering', 'orgloop resume route.pr-review'];
  static override args = nodeSelection.args;
  static override flags = { ...nodeSelection.flags, message: messageFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ResumeCommand);
    await this.show(await setPaused(this.host, { ...args, ...flags }, false), pauseView);
  }
}
