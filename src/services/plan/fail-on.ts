// What `plan --fail-on` checks.
import { distinct } from '../../base/collections';
import { UserError } from '../../base/errors';
import { counted } from '../../base/text';
import { RISK_CODES } from '../../graph/risk';
import type { Plan } from '../../plan/plan';
import { renameHelp } from '../../plan/renames';

export const FAIL_ON = ['risk', 'remove', 'narrowed', ...RISK_CODES] as const;

/** Why the plan does not pass the condition, or undefined if it does. */
export function failureOf(plan: Plan, condition: (typeof FAIL_ON)[number]): UserError | undefined {
  const failure = (problem: string, help?: string): UserError =>
    new UserError('fail-on', `${problem} (--fail-on ${condition})`, help);
  if (condition === 'remove') {
    return plan.summary.remove > 0 ? failure(`The plan has ${counted(plan.summary.remove, 'removal')}`) : undefined;
  }
  if (condition === 'narrowed') {
    const losing = plan.reach?.filter(({ loss }) => loss) ?? [];
    if (losing.length === 0) return undefined;
    const actors = counted(distinct(losing.map(({ actor }) => actor)).length, 'actor');
    const isShown = losing.every(({ loss }) => loss?.examples.length);
    return failure(`${actors} ${isShown ? 'will' : 'may'} stop getting some events`);
  }
  const open = plan.risks.filter(({ code, accepted }) => !accepted && (condition === 'risk' || code === condition));
  const ids = distinct(open.map(({ id }) => id));
  if (ids.length === 0) return undefined;
  // Accepting that risk lets no apply through, and against the wrong daemon the other risks mean nothing.
  const help =
    plan.rename && open.some(({ code }) => code === 'other-daemon')
      ? renameHelp(plan.rename)
      : `If a risk is intended, add it to orgloop.yaml, as in accept: [{ risk: ${ids[0]}, reason: WHY }]`;
  return failure(`The plan has ${counted(ids.length, 'risk')}`, help);
}
