import * as Flags from '@oclif/core/flags';
import { UserError } from '../base/errors';
import type { Plan } from '../plan/plan';
import type { Applied, Review } from '../services/apply/apply';
import { followApply } from '../services/apply/progress';
import { FAIL_ON } from '../services/plan/fail-on';
import { folderInRepository } from '../services/plan/plan';
import { appliedView } from '../views/apply/apply';
import { applyTasks, STAGE_NOTES } from '../views/apply/progress';
import { PLAN_FORMATS, type PlanFormat, planView } from '../views/plan';
import { planAnnotations } from '../views/plan/annotations';
import { isEmpty } from '../views/plan/lines';
import { planMarkdown } from '../views/plan/markdown';
import { loadScreens } from '../views/screens/load';
import type { Tracked } from '../views/screens/progress';
import { BaseCommand, jsonText } from './base';

export const formatFlag = Flags.option({
  options: PLAN_FORMATS,
  default: 'text' as const,
  summary: 'markdown is for a pull request comment, and github gives workflow annotations',
})();

export const failOnFlag = Flags.option({
  options: FAIL_ON,
  multiple: true,
  delimiter: ',',
  helpValue: '<what>',
  summary: 'Exit with 1 on any risk that is not accepted, on one risk code, on remove or on narrowed',
})();

export const approveFlag = Flags.boolean({ summary: 'Apply without asking' });

/** What the commands that show a plan, or ask about one, have in common. */
export abstract class PlanningCommand extends BaseCommand {
  protected async showPlan(plan: Plan, format: PlanFormat): Promise<void> {
    if (format === 'text' || this.globals.json) return this.show(plan, planView);
    if (format === 'json') return this.write(jsonText(planView.json?.(plan)));
    if (format === 'markdown') return this.write(planMarkdown(plan));
    return this.write(planAnnotations(plan, folderInRepository(this.host)));
  }

  /** Throws unless the apply is approved, or there is someone to ask. */
  protected requireApprover(approved: boolean): void {
    if (approved || (process.stdin.isTTY && process.stdout.isTTY && !this.globals.json)) return;
    throw new UserError(
      'needs-approval',
      'Nothing was applied, since there is no terminal to ask on',
      'Pass --auto-approve, or apply a plan saved with "orgloop plan --out FILE".',
    );
  }

  /** Shows the plan and, unless it is approved already, asks. With --json the plan is part of the result instead. */
  protected review(approved: boolean): Review {
    return async (plan) => {
      const asks = !approved && !isEmpty(plan);
      if (asks || !(this.globals.json || this.globals.quiet)) await this.print(plan, planView);
      if (asks && !(await this.agrees('Apply these changes?'))) throw new UserError('declined', 'Nothing was applied');
      return { confirmed: asks };
    };
  }

  /** Runs an apply and shows its outcome. On a terminal each node's progress shows, from the end of the review on. */
  protected async showApply(approved: boolean, apply: (review: Review) => Promise<Applied>): Promise<void> {
    let tracking: Promise<void> | undefined;
    const applying: Promise<Applied> = apply(async (plan) => {
      const answer = await this.review(approved)(plan);
      if (!this.interactive || isEmpty(plan)) return answer;
      const { track } = await loadScreens();
      this.blankLine();
      process.once('exit', warnOfInterruption);
      const follow: Tracked<void> = (report) =>
        followApply(this.host, applying, (progress) => report(applyTasks(plan, progress), STAGE_NOTES[progress.stage]));
      tracking = track('Applying', follow, true).finally(() => process.off('exit', warnOfInterruption));
      return answer;
    });
    await this.show(await applying.finally(() => tracking), appliedView);
  }
}

function warnOfInterruption(): void {
  process.stderr.write('Interrupted. The daemon may still finish this apply, whole: see "orgloop history".\n');
}
