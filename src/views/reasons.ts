// The one place where a reason is put into words.

import { counted } from '../base/text';
import type { Reason, ReasonCode } from '../graph/reason';
import type { AttemptRecord } from '../graph/records';

/** The result may hold text from outside, so a terminal gets it through `oneLine`. */
export function describeReason(reason: Reason): string {
  switch (reason.code) {
    case 'paused':
      return `${reason.address} is paused; "orgloop resume ${reason.address}" ends that`;
    case 'approval':
      return reason.strangers.length === 0
        ? 'it needs approval, as every wake of its route does'
        : `it needs approval, since it has events from outside the team (${reason.strangers.join(', ')})`;
    case 'key':
      return 'an earlier wake with its key has not finished';
    case 'budget':
      return "the route's budget is spent";
    case 'spend':
      return `${reason.actor} has reached its spend of ${reason.limit}`;
    case 'rate':
      return 'the max_rate has been reached';
    case 'breaker':
      return `${reason.actor} keeps failing${inBrackets(reason.text)}`;
    case 'retry_after':
      return `${reason.actor} asked for a pause${inBrackets(reason.text)}`;
    case 'concurrency':
      return `${reason.actor} is at its concurrency of ${reason.limit}`;
    case 'running':
      return 'an attempt is under way';
    case 'not_due':
      return reason.until === undefined
        ? `no wake is due, so it stays until "orgloop run ${reason.route}" or an inbox drain takes it`
        : 'its batch, digest or inbox is not due';
    case 'daemon_stopping':
      return 'the daemon is stopping';
    case 'daemon_stopped':
      return 'the daemon is not running';

    case 'transform':
    case 'transform_failed':
      return `${reason.transform}: ${reason.text}`;
    case 'released':
      return `released from a hold: ${reason.text}`;
    case 'own_wake':
      return 'own output: a wake of this route caused it';
    case 'own_author':
      return `own output: its author is an identity of ${reason.actor}`;
    case 'same_happening':
      return `the same happening came from another source, as ${reason.first}`;
    case 'ends_key':
      return reason.key === undefined
        ? 'it matches wake.until, but gives no key to end'
        : `it matches wake.until, so it ends the key ${reason.key}`;
    case 'unapproved_in_inbox':
      return 'it needs approval, so a drain left it out';
    case 'loop':
      return `loop: ${counted(reason.hops, 'hop')} deep, past max_hops (${reason.maxHops})`;
    case 'transforms_pending':
      return "waiting for the route's transforms";
    case 'earlier_event':
      return 'waiting for an earlier event';
    case 'cannot_run':
      return `${reason.address} of revision ${reason.serial} cannot run: ${reason.text}`;

    case 'retry':
    case 'delivered':
    case 'skipped':
    case 'rejected':
      return reason.text;
    case 'run_failed':
    case 'timeout':
    case 'max_turns':
    case 'max_budget':
    case 'permission_denied':
      return `the run failed: ${reason.text}`;
    case 'gave_up':
      return `gave up after attempt ${reason.attempts}: ${reason.text}`;
    case 'queue_full':
      return `the route's queue was full (queue_depth ${reason.depth})`;
    case 'key_ended':
      return `its key was ended by ${reason.kind} (${reason.event})`;
    case 'approval_rejected':
      return `${reason.who} rejected it${inBrackets(reason.text)}`;
    case 'inbox_expired':
      return 'nobody drained its inbox within inbox_ttl';
    case 'route_removed':
      return 'its route was removed';
    case 'actor_removed':
      return 'its actor was removed';
    case 'discarded':
      return 'an operator discarded it';
    case 'cancelled':
      return `${reason.who} cancelled its run`;
    case 'drained':
      return 'drained from its inbox';

    case 'no_match':
      return reason.mismatches.join('; ');
    case 'no_such_route':
      return 'there is no such route';
    case 'not_recorded':
      return `${reason.transform}: it has not judged this event as it is now configured`;
    case 'not_decided':
      return `${reason.transform}: it has not decided yet`;
    case 'unresolved':
      return `${reason.variables.join(' and ')} cannot be resolved here`;
  }
}

export function describeAttempt({ reason }: AttemptRecord): string {
  return reason ? describeReason(reason) : 'delivered';
}

export type Worded<Item> = Omit<Item, 'reason'> & { reason?: string; reason_code?: ReasonCode };

/** An item as `--json` gives it: `reason` in words, and `reason_code` for programs. */
export function worded<Item extends { reason?: Reason }>(item: Item): Worded<Item> {
  const { reason } = item;
  return { ...item, reason: reason && describeReason(reason), reason_code: reason?.code };
}

function inBrackets(text: string | undefined): string {
  return text ? ` (${text})` : '';
}
