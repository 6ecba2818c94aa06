// Checks of what the daemon has met: failing sources and actors, and work that is stuck.

import { counted } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { ActorHealth, DaemonStatus, SourceHealth } from '../../control/api';
import type { DescribeReason } from '../../graph/reason';
import type { Records, RouteBacklog } from '../../graph/records';
import { describeWait } from '../health/source-clues';
import { type Check, checksOf, type Patient, quoting } from './check';

/** A wake that has been queued for longer than this, with nothing failing, is behind a queue that is too slow. */
const SLOW_QUEUE_MS = 15 * 60_000;

const RECENT_MS = 3_600_000;

const REFUSAL_FIXES: Record<string, string> = {
  401: 'Give the sender the same secret as the source\'s. If you change the one in .env, run "orgloop env reload".',
  403: 'Send from a server, with no Origin header.',
  405: 'Have the sender use POST.',
  413: 'Have the sender send less at once.',
  500: "See the daemon's log.",
  503: 'The sender must send it again. If the daemon is failing, mend that first.',
};

/** By the last error. The first that matches counts. */
const ACTOR_FIXES: [RegExp, string][] = [
  [
    /\b40[13]\b/,
    'Its credentials are refused. Put new ones in .env and run "orgloop env reload"; its wakes are then tried at once.',
  ],
  [/\b429\b/, 'It is being sent too much. Lower its concurrency, or set then.delivery.max_rate on its routes.'],
  [/\b(400|413|422)\b/, "It refuses what it is sent. Correct its config or the route's, and apply."],
  [/no answer in /, 'If it is slow rather than stuck, raise its timeout and apply. Each attempt may have reached it.'],
  [/^/, 'Bring it back, or correct it and apply; its queued wakes are then tried at once.'],
];

/** How many sources that have had no event are named. */
const QUIET_SHOWN = 5;

export async function checkRunning({ host, daemon, applied }: Patient, records: Records): Promise<Check[]> {
  const status = daemon?.status;
  const now = status?.now ?? host.clock.now();
  const { routes, paused } = await records.backlog();
  const troubles = [
    ...(status?.sources ?? []).flatMap((source) => checkSource(source, now)),
    ...(status ? checkMisdirected(status) : []),
    ...(status?.actors ?? []).flatMap((actor) => checkActor(actor, now)),
    ...paused.map((address) =>
      checksOf('service', address)('warning', 'It is paused, so its wakes wait', `orgloop resume ${address}`),
    ),
  ];
  // A queue behind a daemon or an actor that is known to be out needs no second explanation.
  const named = new Set(troubles.map(({ name }) => name));
  const isStalled = !status || status.nodes.some(({ faults }) => faults?.some(({ stalls }) => stalls));
  const backlogs = routes.map((backlog) => {
    const isExplained = isStalled || named.has(`actor.${backlog.actor}`) || named.has(`route.${backlog.route}`);
    return checkBacklog(isExplained ? { ...backlog, oldestAt: undefined } : backlog, records, now, host.describeReason);
  });
  const found = [...troubles, ...(await Promise.all(backlogs)).flat()];
  const check = checksOf('service', 'queues');
  if (status && isStalled)
    found.push(check('warning', 'Work is stuck while the daemon fails', 'See the checks of the daemon.'));
  if (found.every(({ note }) => note)) found.unshift(check('ok', 'Nothing is failing or stuck'));
  return status && applied ? [...found, ...(await quietSources(status, records, named))] : found;
}

function checkSource(source: SourceHealth, now: number): Check[] {
  const { name, status, failures, lastError, refused, lastRefusal, lastEventAt = 0 } = source;
  const check = checksOf('service', `source.${name}`);
  if (failures > 0) {
    const fix = 'Correct its config or credentials. After editing .env, run "orgloop env reload".';
    const detail = failures === 1 ? 'Its last poll failed' : `${failures} polls in a row failed`;
    return [quoting(check(status === 'unhealthy' ? 'error' : 'warning', detail, fix), lastError)];
  }
  if (!lastRefusal) return [];
  const { at, reason } = lastRefusal;
  const fix = REFUSAL_FIXES[reason.slice(0, 3)] ?? 'Correct what the sender sends.';
  const detail = `It has refused ${counted(refused, 'request')}, the last ${describeDuration(now - at)} ago with`;
  // One stray request among good ones is no fault of the project's, but one of several senders may be shut out.
  return [quoting(check(at < lastEventAt ? 'note' : 'warning', detail, fix), reason)];
}

function checkMisdirected({ misdirected, sources, now }: DaemonStatus): Check[] {
  if (!misdirected) return [];
  const { count, at, reason } = misdirected;
  const isPast =
    now - at > RECENT_MS || sources.every(({ paths, lastEventAt = 0 }) => !paths?.length || lastEventAt > at);
  const detail = `${counted(count, 'request')} went astray, the last ${describeDuration(now - at)} ago`;
  const fix = "Correct the sender's URL, or declare that source and apply.";
  return [quoting(checksOf('service', 'listener')(isPast ? 'note' : 'warning', detail, fix), reason)];
}

async function quietSources(status: DaemonStatus, records: Records, named: Set<string>): Promise<Check[]> {
  const quiet = status.sources.filter(
    ({ name, events, paths }) => events === 0 && paths?.length && !named.has(`source.${name}`),
  );
  const checks: Check[] = [];
  for (const source of quiet.slice(0, 10 * QUIET_SHOWN)) {
    if ((await records.events({ source: source.name, limit: 1, brief: true })).length > 0) continue;
    const check = checksOf('service', `source.${source.name}`);
    if (checks.push(check('note', `No event has come. It ${describeWait(status, source)}`)) === QUIET_SHOWN) break;
  }
  return checks;
}

function checkActor({ name, breakerOpen, blockedUntil, lastError, lastErrorCode }: ActorHealth, now: number): Check[] {
  // Runs that failed are found among the recorded events, with what they printed.
  if (!breakerOpen && (!lastError || lastErrorCode === 'run_failed')) return [];
  const check = checksOf('service', `actor.${name}`);
  const [, fix] = ACTOR_FIXES.find(([pattern]) => pattern.test(lastError ?? '')) ?? [];
  const next = blockedUntil ? `, and the next is in ${describeDuration(blockedUntil - now)}` : '';
  const detail = breakerOpen ? 'Its circuit breaker is open' : `Its last attempt failed${next}`;
  return [quoting(check(breakerOpen ? 'error' : 'warning', detail, fix), lastError)];
}

async function checkBacklog(
  backlog: RouteBacklog,
  records: Records,
  now: number,
  describeReason: DescribeReason,
): Promise<Check[]> {
  const { route, actor, dead, held, waiting, queued, dueAt, budgetFreeAt, startsFreeAt, oldestAt = now } = backlog;
  const check = checksOf('service', `route.${route}`);
  const found: Check[] = [];
  for (const [state, count, noun, verb] of [
    ['dead', dead, 'dead letter', 'retry'],
    ['held', held, 'held event', 'release'],
  ] as const) {
    if (count === 0) continue;
    const [first] = await records.queue({ route, states: [state], limit: 1 });
    const fix =
      state === 'held' && backlog.stranded
        ? `To release them, apply the route again. Or give them up: orgloop queue discard --route ${route} --state held`
        : `Fix the cause, then: orgloop queue ${verb} --route ${route}`;
    found.push(quoting(check('warning', counted(count, noun), fix), first?.reason && describeReason(first.reason)));
  }
  const freeAt = startsFreeAt ?? (waiting > 0 ? budgetFreeAt : undefined);
  if (freeAt !== undefined) {
    const what = startsFreeAt ? counted(queued, 'wake') : counted(waiting, 'event');
    const detail = `Its budget is spent, so ${what} must wait ${describeDuration(freeAt - now)}`;
    found.push(check('warning', detail, 'Raise wake.budget, or gather events with "wake.mode: batch".'));
  }
  if (waiting > 0 && dueAt === undefined && budgetFreeAt === undefined) {
    const fix = `If it is a digest, give it a wake.schedule, or run "orgloop run ${route}".`;
    found.push(check('note', `It holds ${counted(waiting, 'event')}, and no wake is due`, fix));
  }
  if (now - oldestAt > SLOW_QUEUE_MS && !startsFreeAt) {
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
