import * as Args from '@oclif/core/args';
import { readSavedPlan } from '../services/plan/plan';
import { formatFlag, PlanningCommand } from './planning';

export default class ShowCommand extends PlanningCommand {
  static override summary = 'Show a saved plan';
  static override examples = ['orgloop show change.plan', 'orgloop show change.plan --format markdown'];
  static override args = {
    file: Args.string({ required: true, description: 'What "plan --out" wrote' }),
  };
  static override flags = { format: formatFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ShowCommand);
    await this.showPlan(readSavedPlan(this.host, args.file), flags.format);
  }
}
