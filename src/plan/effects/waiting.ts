// What becomes of a route's waiting events when its wake policy changes.
import { parseDuration } from '../../base/units';
import { DEFAULTS } from '../../graph/defaults';
import type { RouteSpec, WakeSpec } from '../../graph/specs';
import { hasReference } from '../../graph/variables';
import { differs, type GraphDiff } from '../diff';
import { NO_LIMIT } from '../limits';
import type { Effect } from '../plan';
import { effectOn, type Work } from './work';

/** `budget` is the route's new one, with the default filled in. */
export function waitingEffects(
  before: RouteSpec,
  after: RouteSpec,
  { diff, work, budget, oldBudget }: { diff: GraphDiff; work: Work; budget: string; oldBudget: string },
): Effect[] {
  const waiting = work.count(before.name, ['waiting']);
  const couldWait = before.wake || inboxOf(before);
  if (waiting === 0 || (waiting === undefined && !couldWait)) return [];
  if (inboxOf(after)) return inboxEffects(before, after, diff, work);
  if (!inboxOf(before) && budget === oldBudget && !differs(timingOf(before), timingOf(after), diff)) return [];
  const leave = inboxOf(before) ? 'leave the inbox, and ' : '';
  const effects = effectOn('rescheduled', waiting, ['waiting'], `will ${leave}${dueUnder(after, budget)}`);
  return [...effects, ...overflow(before, after, work)];
}

/** The keys of `wake` that decide when events are due. */
function timingOf({ wake }: RouteSpec): WakeSpec {
  const { approval: _approval, until: _until, ...timing } = wake ?? {};
  return timing;
}

/** How long an event may lie in the route's inbox. Undefined if it has none, or if a variable says how long. */
export function inboxTtlMs(route: RouteSpec): number | undefined {
  const ttl = inboxOf(route)?.ttl;
  return ttl === undefined || hasReference(ttl) ? undefined : parseDuration(ttl);
}

function inboxOf({ then: { config } }: RouteSpec): { key: unknown; ttl: string } | undefined {
  if (!config?.inbox) return undefined;
  return { key: config.session_key, ttl: String(config.inbox_ttl ?? DEFAULTS.inbox_ttl) };
}

function inboxEffects(before: RouteSpec, after: RouteSpec, diff: GraphDiff, work: Work): Effect[] {
  const old = inboxOf(before);
  const inbox = inboxOf(after);
  const ttl = inbox?.ttl;
  const waiting = work.count(before.name, ['waiting']);
  const { count: expired = 0, isExact = true } = work.stored?.expired.get(before.name) ?? {};
  const rest = waiting === undefined ? undefined : waiting - expired;
  const say = (outcome: string): Effect[] => effectOn('rescheduled', rest, ['waiting'], outcome);

  const orMore = isExact ? '' : 'or more ';
  const tooOld = `${orMore}will become dead letters, being older than the inbox_ttl of ${ttl}`;
  const effects = effectOn('dead-letters', expired, ['waiting'], tooOld);
  if (!old) effects.push(...say('will go into an inbox under their earlier key, or be due at once without one'));
  else if (differs(old.key, inbox?.key, diff)) effects.push(...say('will stay in the inbox with the earlier key'));
  if (differs(old?.ttl, ttl, diff)) effects.push(...say(`will expire in the inbox ${ttl} after their arrival`));
  return effects;
}

function dueUnder({ wake }: RouteSpec, budget: string): string {
  if (!wake?.mode) return `be due at once${budget === NO_LIMIT ? '' : `, within ${budget}`}`;
  const kept = 'keep their group and arrival time, and be due';
  if (wake.mode === 'digest') {
    return wake.schedule ? `${kept} at the next "${wake.schedule}"` : `${kept} only when "orgloop run" asks`;
  }
  const quiet = wake.wait ? ` and ${wake.wait} of quiet` : '';
  return `${kept} after a cooldown of ${wake.cooldown ?? DEFAULTS.wake.cooldown}${quiet}`;
}

/** Events that become wakes all at once may not fit into the route's queue. How many do depends on the actor's speed. */
function overflow(before: RouteSpec, after: RouteSpec, work: Work): Effect[] {
  const depth = after.then.delivery?.queue_depth;
  if (typeof depth !== 'number' || after.wake?.mode === 'digest') return [];
  const waiting = work.count(before.name, ['waiting']) ?? 0;
  const room = Math.max(0, depth - (work.count(before.name, ['queued']) ?? 0));
  const outcome = `may become dead letters, since the route's queue_depth is ${depth}`;
  return effectOn('dead-letters', Math.max(0, waiting - room), ['waiting'], outcome);
}
