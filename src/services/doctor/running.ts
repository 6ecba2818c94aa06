// Checks of what the daemon has met: failing sources and actors, and work that is stuck.
import { counted } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { ActorHealth, SourceHealth } from '../../control/api';
import type { Records, RouteBacklog } from '../../graph/records';
import { type Check, checksOf, type Patient } from './check';

/** A wake that has been queued for longer than this, with nothing failing, is behind a queue that is too slow. */
const SLOW_QUEUE_MS = 15 * 60_000;

/** A check whose detail ends in text from outside. */
function quoting(check: Check, quoted: string | undefined): Check {
  return quoted ? { ...check, detail: `${check.detail}: ${quoted}`, shareable: check.detail } : check;
}

export async function checkRunning({ host, daemon }: Patient, records: Records): Promise<Check[]> {
  const now = daemon?.status.now ?? host.clock.now();
  const { routes, paused } = await records.backlog();
  const found = [
    ...(daemon?.status.sources ?? []).flatMap(checkSource),
    ...(daemon?.status.actors ?? []).flatMap(checkActor),
    ...paused.map((address) =>
      checksOf('service', address)('warning', 'It is paused, so its wakes wait', `orgloop resume ${address}`),
    ),
    ...(await Promise.all(routes.map((backlog) => checkBacklog(backlog, records, now)))).flat(),
  ];
  return found.length > 0 ? found : [checksOf('service', 'queues')('ok', 'Nothing is failing or stuck')];
}

function checkSource({
  name,
  status,
  failures,
  lastError,
  refused,
  lastRefusal,
  lastEventAt = 0,
}: SourceHealth): Check[] {
  const check = checksOf('service', `source.${name}`);
  if (failures > 0) {
    const fix = 'Correct its config or credentials. After editing .env, run "orgloop env reload".';
    return [
      quoting(
        check(status === 'unhealthy' ? 'error' : 'warning', `${counted(failures, 'poll')} in a row failed`, fix),
        lastError,
      ),
    ];
  }
  // One stray request among good ones is no fault of the project's.
  if (!lastRefusal || lastRefusal.at < lastEventAt) return [];
  const fix = lastRefusal.reason.startsWith('401')
    ? "Give the sender the same secret as the source's."
    : 'Correct what the sender sends.';
  return [
    quoting(check('warning', `It has refused ${counted(refused, 'request')}, the last with`, fix), lastRefusal.reason),
  ];
}

function checkActor({ name, breakerOpen, lastError }: ActorHealth): Check[] {
  if (!breakerOpen && !lastError) return [];
  const check = checksOf('service', `actor.${name}`);
  const fix = /\b40[13]\b/.test(lastError ?? '')
    ? 'Its credentials are refused. Put new ones in .env and run "orgloop env reload"; its wakes are then tried at once.'
    : 'Bring it back, or correct it and apply; its queued wakes are then tried at once.';
  return [
    quoting(
      breakerOpen
        ? check('error', 'Its circuit breaker is open', fix)
        : check('warning', 'Its last attempt failed', fix),
      lastError,
    ),
  ];
}

async function checkBacklog(backlog: RouteBacklog, records: Records, now: number): Promise<Check[]> {
  const { route, actor, dead, held, waiting, queued, budgetFreeAt, oldestAt = now } = backlog;
  const check = checksOf('service', `route.${route}`);
  const found: Check[] = [];
  for (const [state, count, noun, verb] of [
    ['dead', dead, 'dead letter', 'retry'],
    ['held', held, 'held event', 'release'],
  ] as const) {
    if (count === 0) continue;
    const [first] = await records.queue({ route, states: [state], limit: 1 });
    found.push(
      quoting(
        check('warning', counted(count, noun), `Fix the cause, then: orgloop queue ${verb} --route ${route}`),
        first?.reason,
      ),
    );
  }
  if (budgetFreeAt !== undefined && waiting > 0) {
    const detail = `Its budget is spent, so ${counted(waiting, 'event')} must wait ${describeDuration(budgetFreeAt - now)}`;
    found.push(check('warning', detail, 'Raise wake.budget, or gather events with "wake.mode: batch".'));
  }
  if (now - oldestAt > SLOW_QUEUE_MS) {
    const detail = `${counted(queued, 'wake')} queued, the oldest for ${describeDuration(now - oldestAt)}`;
    found.push(
      check(
        'warning',
        detail,
        `If ${actor} is well, raise its concurrency or the route's max_rate. See "orgloop queue list --route ${route}".`,
      ),
    );
  }
  return found;
}
