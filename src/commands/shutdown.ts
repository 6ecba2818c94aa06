import { withRunningProject } from '../services/daemon/elsewhere';
import { stopDaemon } from '../services/daemon/stop';
import { shutdownView } from '../views/daemon/stop';
import { BaseCommand } from './base';
import { forceFlag, messageFlag } from './flags';

export default class ShutdownCommand extends BaseCommand {
  static override summary = 'Stop the daemon; the same as stop';
  static override examples = ['orgloop shutdown --force'];
  static override flags = { force: forceFlag, message: messageFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(ShutdownCommand);
    await this.show(await stopDaemon(await withRunningProject(this.host), flags.force), shutdownView);
  }
}
