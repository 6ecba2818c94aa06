import { withRunningProject } from '../services/daemon/elsewhere';
import { projectStatus } from '../services/health/status';
import { statusView } from '../views/health/status';
import { BaseCommand } from './base';

export default class StatusCommand extends BaseCommand {
  static override summary = 'Show what is running, and what is waiting or stuck';
  static override examples = ['orgloop status', 'orgloop status --json'];

  async run(): Promise<void> {
    await this.parse(StatusCommand);
    await this.show(await projectStatus(await withRunningProject(this.host)), statusView);
  }
}
