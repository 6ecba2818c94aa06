import { withRunningProject } from '../services/daemon/elsewhere';
import { stopDaemon } from '../services/daemon/stop';
import { shutdownView } from '../views/daemon/stop';
import { messageFlag } from './flags';
import { StoppingCommand, stopFlags } from './stopping';

export default class ShutdownCommand extends StoppingCommand {
  static override summary = 'Stop the daemon; the same as stop';
  static override examples = ['orgloop shutdown --force'];
  static override flags = { ...stopFlags, message: messageFlag };

  async run(): Promise<void> {
    const { flags } = await this.parse(ShutdownCommand);
    await this.show(await stopDaemon(await withRunningProject(this.host), this.stopOptions(flags)), shutdownView);
  }
}
