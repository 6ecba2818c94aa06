import { reloadVariables } from '../../services/apply/apply';
import { messageFlag } from '../flags';
import { PlanningCommand } from '../planning';

export default class EnvReloadCommand extends PlanningCommand {
  static override summary = 'Apply changed values of variables, and nothing else';
  static override description =
    'The daemon reads .env and the entries under "variables" again. Edits to the YAML stay unapplied.';
  static override examples = ['orgloop env reload'];
  static override flags = { message: messageFlag };

  async run(): Promise<void> {
    await this.parse(EnvReloadCommand);
    await this.showApply(true, (review) => reloadVariables(this.host, review));
  }
}
