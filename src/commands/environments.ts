import { listEnvironments } from '../services/project/list-environments';
import { environmentsView } from '../views/project/environments';
import { BaseCommand } from './base';

export default class EnvironmentsCommand extends BaseCommand {
  static override summary = "List the project's environments, in the order declared";
  static override examples = ['orgloop environments', 'orgloop environments --json'];

  async run(): Promise<void> {
    await this.parse(EnvironmentsCommand);
    await this.show(await listEnvironments(this.host), environmentsView);
  }
}
