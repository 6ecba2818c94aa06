import { requireDaemon } from '../services/daemon/connect';
import { followDaemon, sampleDaemon } from '../services/health/top';
import { topView } from '../views/health/top';
import { loadScreens } from '../views/screens/load';
import { BaseCommand } from './base';

export default class TopCommand extends BaseCommand {
  static override summary = 'Watch rates, queues, timers and recent events, live';
  static override description = 'Off a terminal it measures for one second and prints that.';
  static override examples = ['orgloop top'];

  async run(): Promise<void> {
    await this.parse(TopCommand);
    if (!this.interactive) return this.show(await sampleDaemon(this.host), topView);
    const [screens] = await Promise.all([loadScreens(), requireDaemon(this.host)]);
    await screens.top((signal) => followDaemon(this.host, signal));
  }
}
