import type { OrgEvent } from '../../graph/event';
import type { ReasonCode } from '../../graph/reason';
import type { RouteResult } from '../../graph/replay';
import type { Outcome } from '../../graph/turn';
import { describeMismatch, mismatchesOf } from '../explain';
import type { Route } from '../routing';

/** The simulation holds an event with one of these when it cannot follow it any further. */
const UNKNOWN = new Set<ReasonCode | undefined>(['not_recorded', 'not_decided', 'unresolved']);

export function stateOf(outcome: Outcome | undefined): RouteResult['state'] {
  if (!outcome) return 'unmatched';
  if (outcome.state === 'discarded') return 'dropped';
  if (outcome.wake?.approval) return 'unapproved';
  return UNKNOWN.has(outcome.reason?.code) ? 'unknown' : (outcome.state as RouteResult['state']);
}

/** `outcome` is absent where the route did not match. */
export function resultOn({ spec, written }: Route, event: OrgEvent, outcome: Outcome | undefined): RouteResult {
  const state = stateOf(outcome);
  if (!outcome)
    return {
      state,
      reason: { code: 'no_match', mismatches: mismatchesOf(written, event, spec).map(describeMismatch) },
    };
  const approval = outcome.wake?.approval;
  return { state, actor: spec.then.actor, reason: approval ? { code: 'approval', ...approval } : outcome.reason };
}
