import * as Flags from '@oclif/core/flags';
import { withRunningProject } from '../services/daemon/elsewhere';
import { stopDaemon } from '../services/daemon/stop';
import { stopView } from '../views/daemon/stop';
import { messageFlag } from './flags';
import { StoppingCommand, stopFlags } from './stopping';

export default class StopCommand extends StoppingCommand {
  static override summary = 'Stop the daemon, once its runs have ended';
  static override description =
    'Meanwhile it starts no wake, and goes on storing events. A second Ctrl-C does what --now does.';
  static override examples = ['orgloop stop', 'orgloop stop --now'];
  static override flags = {
    ...stopFlags,
    all: Flags.boolean({ summary: 'The same: a daemon runs one project', default: false }),
    message: messageFlag,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(StopCommand);
    await this.show(
      {
        ...(await stopDaemon(flags.all ? await withRunningProject(this.host) : this.host, this.stopOptions(flags))),
        all: flags.all,
      },
      stopView,
    );
  }
}
