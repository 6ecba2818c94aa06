import * as Args from '@oclif/core/args';
import { planToShow } from '../services/apply/past-plan';
import { formatFlag, PlanningCommand } from './planning';

export default class ShowCommand extends PlanningCommand {
  static override summary = 'Show a saved plan, or the plan that made a past revision';
  static override examples = [
    'orgloop show change.plan',
    'orgloop show change.plan --format markdown',
    'orgloop show 12',
  ];
  static override args = {
    file: Args.string({ required: true, description: 'What "plan --out" wrote, or a serial from "orgloop history"' }),
  };
  static override flags = { format: formatFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ShowCommand);
    await this.showPlan(await planToShow(this.host, args.file), flags.format);
  }
}
