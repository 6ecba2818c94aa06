import { setPaused } from '../services/queue/queue';
import { pauseView } from '../views/queue/queue';
import { BaseCommand } from './base';
import { messageFlag, nodeSelection } from './flags';

export default class PauseCommand extends BaseCommand {
  static override summary = 'Stop delivering to an actor or on a route; its wakes wait';
  static override examples = [
    'orgloop pause actor engineering',
    'orgloop pause route.pr-review',
    'orgloop pause module.team.web',
  ];
  static override args = nodeSelection.args;
  static override flags = { ...nodeSelection.flags, message: messageFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(PauseCommand);
    await this.show(await setPaused(this.host, { ...args, ...flags }, true), pauseView);
  }
}
