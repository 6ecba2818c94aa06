import * as Flags from '@oclif/core/flags';
import { withRunningProject } from '../services/daemon/elsewhere';
import { stopDaemon } from '../services/daemon/stop';
import { stopView } from '../views/daemon/stop';
import { BaseCommand } from './base';
import { forceFlag, messageFlag } from './flags';

export default class StopCommand extends BaseCommand {
  static override summary = 'Stop the daemon, once what is in flight has finished';
  static override examples = ['orgloop stop'];
  static override flags = {
    force: forceFlag,
    all: Flags.boolean({ summary: 'The same: a daemon runs one project', default: false }),
    message: messageFlag,
  };

  async run(): Promise<void> {
    const { flags } = await this.parse(StopCommand);
    await this.show(
      {
        ...(await stopDaemon(flags.all ? await withRunningProject(this.host) : this.host, flags.force)),
        all: flags.all,
      },
      stopView,
    );
  }
}
