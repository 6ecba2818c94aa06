// Why work waits or how it ended, as data. Whoever decides makes one, the store keeps it, and only
// `views/reasons.ts` puts it into words. `code` is public: `--json` and the log give it as `reason_code`.
// `text` is always what a plugin or an outside service said. It is shown, and never examined.
import type { Address } from './address';
import type { ApprovalNeed } from './approval';

/** Why a wake may not start now, or why events are not yet part of one. `until` is when that ends, if that is known. */
export type Wait =
  | { code: 'paused'; address: Address }
  /** Nobody has approved or rejected it yet. */
  | ({ code: 'approval' } & ApprovalNeed)
  /** An earlier wake with the same key has not finished. */
  | { code: 'key' }
  | { code: 'budget' | 'rate'; until: number }
  /** The actor's runs have cost as much as its `spend`, which is `limit`, allows. */
  | { code: 'spend'; actor: string; limit: string; until: number }
  /** The actor keeps failing, or has asked not to be called for a while. `text` is its latest reply. */
  | { code: 'breaker' | 'retry_after'; actor: string; until: number; text?: string }
  | { code: 'concurrency'; actor: string; limit: number }
  /** The last attempt failed, and another will follow. */
  | { code: 'retry'; text: string; until?: number }
  /** An attempt is under way. */
  | { code: 'running' }
  /** Its batch, digest or inbox is not due. Without `until`, only `orgloop run` or a drain takes it. */
  | { code: 'not_due'; route: string; until?: number }
  /** The daemon waits for its runs to end, and starts no more. */
  | { code: 'daemon_stopping' }
  | { code: 'daemon_stopped' };

export function untilOf(wait: Wait): number | undefined {
  return 'until' in wait ? wait.until : undefined;
}

/** Such an event wakes nobody, but it has done what its route wants of it. */
export function endsKey(reason: Reason | undefined): boolean {
  return reason?.code === 'ends_key' && reason.key !== undefined;
}

/** Why a route dropped, held or deferred an event. */
export type RouteDecision =
  | { code: 'transform' | 'transform_failed'; transform: string; text: string }
  /** The transform would hold the event again for `text`, but an operator has released it. Only steps have this. */
  | { code: 'released'; text: string }
  /** A wake of this same route caused the event. */
  | { code: 'own_wake' }
  /** The event's author is one of the identities of the route's actor. */
  | { code: 'own_author'; actor: string }
  /** Another source reported the same happening, as the event `first`. */
  | { code: 'same_happening'; first: string }
  /** The event is one of the route's `wake.until`. Without a `key`, it gave none and so ended nothing. */
  | { code: 'ends_key'; key?: string }
  /** It was already in an inbox when the route came to ask for approval. */
  | { code: 'unapproved_in_inbox' }
  | { code: 'loop'; hops: number; maxHops: number }
  /** Its transforms are yet to run. */
  | { code: 'transforms_pending' }
  /** A step with memory must first know what becomes of an earlier event. */
  | { code: 'earlier_event' }
  /** A transform of the revision that matched the event cannot be started. */
  | { code: 'cannot_run'; address: string; serial: number; text: string };

/** The actor took the wake, and the run that it started failed: at one of its limits, or else as `run_failed`. */
export type RunFailure = {
  code: 'run_failed' | 'timeout' | 'max_turns' | 'max_budget' | 'permission_denied';
  text: string;
};

/** How a wake ended, or an event that left its route without one. */
export type Ending =
  | { code: 'delivered' | 'skipped' | 'rejected'; text: string }
  | RunFailure
  | { code: 'gave_up'; attempts: number; text: string }
  /** An operator ended its run. */
  | { code: 'cancelled'; who: string }
  /** `event` is the id of the `wake.until` event, and `kind` its kind. */
  | { code: 'key_ended'; event: string; kind: string }
  | { code: 'queue_full'; depth: number }
  /** `text` is the reason that the person gave. */
  | { code: 'approval_rejected'; who: string; text?: string }
  | { code: 'inbox_expired' | 'route_removed' | 'actor_removed' | 'discarded' | 'drained' };

/** What only `test` and replay conclude. */
export type SimulationReason =
  /** `mismatches` describes each condition of the route that the event does not meet. */
  | { code: 'no_match'; mismatches: string[] }
  | { code: 'no_such_route' }
  /** The transform does not run in a replay, and the recording has no decision of it, or only a deferral. */
  | { code: 'not_recorded' | 'not_decided'; transform: string }
  | { code: 'unresolved'; variables: string[] };

/** The sort of thing that made an attempt fail, where the actor can tell. It decides which fix `doctor` suggests. */
export type FailureCause = 'credentials' | 'billing' | 'model_down' | 'rate_limit' | 'bad_request' | 'timeout';

export type Reason = Wait | RouteDecision | Ending | SimulationReason;
export type ReasonCode = Reason['code'];

/** The function in `views/reasons.ts`, which `cli` hands to the layers that write log entries and system events. */
export type DescribeReason = (reason: Reason) => string;

/** A copy in which `change`, such as the removal of secrets, has been applied to the text that came from outside. */
export function mapText<R extends Reason>(reason: R, change: (text: string) => string): R {
  if (reason.code === 'no_match') return { ...reason, mismatches: reason.mismatches.map(change) };
  return 'text' in reason && reason.text !== undefined ? { ...reason, text: change(reason.text) } : reason;
}

export function isRunFailure(code: string | undefined): code is RunFailure['code'] {
  return ['run_failed', 'timeout', 'max_turns', 'max_budget', 'permission_denied'].includes(code ?? '');
}
