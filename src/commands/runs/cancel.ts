import * as Args from '@oclif/core/args';
import { cancelRun } from '../../services/runs/runs';
import { cancelledRunView } from '../../views/runs/detail';
import { BaseCommand } from '../base';
import { messageFlag } from '../flags';

export default class RunsCancelCommand extends BaseCommand {
  static override summary = 'End a run, and discard its wake';
  static override description = 'What the run has done so far stays, and later wakes of its key go on from there.';
  static override examples = ['orgloop runs cancel run_3f2a9c01d4000007'];
  static override args = {
    id: Args.string({ description: "A run's id, or that of its wake or event", required: true }),
  };
  static override flags = { message: messageFlag };

  async run(): Promise<void> {
    const { args } = await this.parse(RunsCancelCommand);
    await this.show(await cancelRun(this.host, args.id), cancelledRunView);
  }
}
