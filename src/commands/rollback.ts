import * as Args from '@oclif/core/args';
import { rollBack } from '../services/apply/history';
import { messageFlag } from './flags';
import { approveFlag, PlanningCommand } from './planning';

export default class RollbackCommand extends PlanningCommand {
  static override summary = 'Apply an earlier revision again';
  static override description =
    'Shows the plan and asks. Prompts and scripts are restored in the daemon; the files of the project stay as they are.';
  static override examples = ['orgloop rollback', 'orgloop rollback 12 --auto-approve'];
  static override args = {
    serial: Args.integer({
      min: 1,
      description: 'From "orgloop history". Default: the one before the latest',
    }),
  };
  static override flags = { 'auto-approve': approveFlag, message: messageFlag };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(RollbackCommand);
    this.requireApprover(flags['auto-approve']);
    await this.showApply(flags['auto-approve'], (review) => rollBack(this.host, args.serial, review));
  }
}
