import type { OrgEvent } from '../../graph/event';
import type { Outcome } from '../../graph/ledger';
import type { Fate } from '../../graph/replay';
import type { Verdict } from '../../sdk/transform';
import { describeMismatch, mismatchesOf } from '../explain';
import type { Route } from '../routing';

const NOT_KNOWN = 'so its fate is not known';

/** Stops an event that the simulation cannot follow. */
export function unknowable(why: string): Verdict & { action: 'hold' } {
  return { action: 'hold', reason: `${why}, ${NOT_KNOWN}` };
}

export function stateOf(outcome: Outcome | undefined): Fate['state'] {
  if (!outcome) return 'unmatched';
  return outcome.state === 'held' && outcome.reason?.endsWith(NOT_KNOWN) ? 'unknown' : (outcome.state as Fate['state']);
}

/** `outcome` is absent where the route did not match. */
export function fateOn({ spec, written }: Route, event: OrgEvent, outcome: Outcome | undefined): Fate {
  const state = stateOf(outcome);
  if (!outcome) return { state, reason: mismatchesOf(written, event, spec).map(describeMismatch).join('; ') };
  const reason = state === 'unknown' ? outcome.reason?.slice(0, -NOT_KNOWN.length - 2) : outcome.reason;
  return { state, actor: spec.then.actor, reason };
}
