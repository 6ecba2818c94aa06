import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { applyProject, applySavedPlan } from '../services/apply/apply';
import { messageFlag } from './flags';
import { approveFlag, PlanningCommand } from './planning';

export default class ApplyCommand extends PlanningCommand {
  static override summary = 'Make the daemon run the project as it is now';
  static override description =
    'Shows the plan and asks. Starts a daemon in the background if none runs, and returns once the revision is live.';
  static override examples = ['orgloop apply', 'orgloop apply --auto-approve', 'orgloop apply change.plan'];
  static override args = {
    file: Args.string({ description: 'A saved plan, which is applied without asking' }),
  };
  static override flags = {
    'auto-approve': approveFlag,
    message: messageFlag,
    rename: Flags.boolean({ summary: "Let the daemon take this project's and environment's name in place of its own" }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ApplyCommand);
    const host = { ...this.host, mayRename: flags.rename };
    const approved = flags['auto-approve'];
    await this.showApply(approved || args.file !== undefined, (review) =>
      args.file === undefined
        ? applyProject(host, review, () => this.requireApprover(approved))
        : applySavedPlan(host, args.file, review),
    );
  }
}
