import type { FailedStep } from '../graph/records';
import type { Outcome } from '../graph/turn';

/** `known`, with the steps that failed in `outcome` counted in. A pending outcome counts once it has been decided. */
export function withFailedSteps(known: FailedStep[] | undefined, outcome: Outcome): FailedStep[] | undefined {
  if (outcome.state === 'pending') return known;
  let all = known;
  for (const { transform, action, reason = '', failed } of outcome.steps) {
    if (!failed) continue;
    const count = (all?.find((step) => step.transform === transform)?.count ?? 0) + 1;
    const others = all?.filter((step) => step.transform !== transform) ?? [];
    all = [...others, { transform, count, action, text: reason, event: outcome.stored.event.id, at: outcome.at }];
  }
  return all;
}
