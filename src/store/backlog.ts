// Counts and lists unfinished work.

import { obtain } from '../base/collections';
import type { Address } from '../graph/address';
import type { Wait } from '../graph/reason';
import { type Backlog, QUEUE_STATES, type QueueItem, type QueueState, type RouteBacklog } from '../graph/records';
import type { Uid } from '../graph/revision';
import { type Database, type Reader, Where } from './database';
import { namesOf, type WakeRow, wakeRecordOf } from './history';
import type { QueueSelector } from './queries';
import { decodeOutcomeReason } from './reasons';

const IN_SCOPE = `(route IN (SELECT uid FROM identities WHERE address IN ?)
  OR actor IN (SELECT uid FROM identities WHERE address IN ?))`;

/** Those of `states` that the selector takes in. They come from our own list, so they may be written into SQL. */
export function selectedStates<S extends QueueState>(selector: QueueSelector, ...states: S[]): S[] {
  return states.filter((state) => (selector.states ?? QUEUE_STATES).some((each) => each === state));
}

type OpenWakeState = 'unapproved' | 'queued' | 'dead';

/** The test that lets the database use that state's index. */
function hasState(state: OpenWakeState): string {
  return state === 'unapproved' ? "approval IS NOT NULL AND state = 'unapproved'" : `state = '${state}'`;
}

export function selectWakes({ ids, route, actor, scope }: QueueSelector, state: OpenWakeState): Where {
  const named = `seq IN (SELECT seq FROM wakes WHERE id IN ?
    UNION SELECT wake FROM outcomes WHERE event IN (SELECT seq FROM events WHERE id IN ?))`;
  // Dead letters are read in parts, by seq. `+ 0` keeps the database off the index by route, with which it would have
  // to sort them all for each part.
  const routeColumn = state === 'dead' ? 'route + 0' : 'route';
  return new Where()
    .and(hasState(state))
    .and(named, ids, ids)
    .and(IN_SCOPE, scope, scope)
    .node(routeColumn, 'route', route)
    .node('actor', 'actor', actor);
}

export function selectOutcomes(
  { ids, route, actor, scope }: QueueSelector,
  state: 'pending' | 'held' | 'waiting',
): Where {
  return new Where()
    .and(`state = '${state}'`)
    .and('event IN (SELECT seq FROM events WHERE id IN ?)', ids)
    .and(IN_SCOPE, scope, scope)
    .node('route', 'route', route)
    .node('actor', 'actor', actor);
}

interface OpenOutcomeRow {
  id: string;
  state: QueueState;
  route: Uid;
  actor: Uid;
  key: string | null;
  at: number;
  due_at: number | null;
  /** When the route's budget next allows a wake. */
  free_at: number | null;
  reason: string | null;
  steps: string | null;
}

export async function listQueue(sql: Database, query: QueueSelector & { limit: number }): Promise<QueueItem[]> {
  const wakes: WakeRow[] = [];
  const outcomes: OpenOutcomeRow[] = [];
  for (const state of selectedStates(query, 'unapproved', 'queued', 'dead')) {
    const where = selectWakes(query, state);
    const text = `SELECT * FROM wakes WHERE seq IN (SELECT seq FROM wakes WHERE ${where} ORDER BY seq + 0 LIMIT ?) ORDER BY seq`;
    wakes.push(...(await sql.scan<WakeRow>(text, ...where.parameters, query.limit)));
  }
  for (const state of selectedStates(query, 'pending', 'held', 'waiting')) {
    const where = selectOutcomes(query, state);
    const due =
      state === 'waiting' ? "(SELECT due_at FROM wake_groups WHERE id = found.route || ':' || found.key)" : 'due_at';
    const text = `SELECT (SELECT id FROM events WHERE seq = found.event) AS id, state, route, actor, key, at, ${due} AS due_at,
        (SELECT free_at FROM timers WHERE route = found.route) AS free_at, reason, steps
      FROM outcomes AS found WHERE (event, route) IN (SELECT event, route FROM outcomes WHERE ${where} ORDER BY event + 0 LIMIT ?)
      ORDER BY event`;
    outcomes.push(...(await sql.scan<OpenOutcomeRow>(text, ...where.parameters, query.limit)));
  }

  const names = await namesOf(
    sql,
    [...wakes, ...outcomes].flatMap(({ route, actor }) => [route, actor]),
  );
  const items = [
    ...wakes.map((row): QueueItem => {
      const { id, route, actor, key, size, createdAt, dueAt, attempts, reason } = wakeRecordOf(row, [], names);
      const item = { id, state: row.state as QueueState, route, actor, key, size, since: createdAt, dueAt, attempts };
      return reason?.code === 'approval' ? { ...item, wait: reason } : { ...item, reason };
    }),
    ...outcomes.map(
      (row): QueueItem => ({
        id: row.id,
        state: row.state,
        route: names(row.route),
        actor: names(row.actor),
        key: row.key || undefined,
        size: 1,
        since: row.at,
        dueAt: row.due_at || undefined,
        attempts: 0,
        reason: decodeOutcomeReason(row.reason, row.steps),
        wait: row.state === 'waiting' ? waitOf(row, names(row.route), sql.clock.now()) : undefined,
      }),
    ),
  ];
  return items.sort((a, b) => a.since - b.since).slice(0, query.limit);
}

/** The scheduler has stored both times. The event waits for the later one. */
function waitOf({ due_at, free_at }: OpenOutcomeRow, route: string, now: number): Wait {
  if (due_at !== null && free_at !== null && free_at > Math.max(due_at, now)) return { code: 'budget', until: free_at };
  return { code: 'not_due', route, until: due_at ?? undefined };
}

// Each count reads only an index that is in the order of routes. The rest comes from the route's oldest row.
const countWakes = (state: OpenWakeState): string => `
  SELECT state, wakes.route, actor, total AS count, created_at AS at
  FROM (SELECT count(*) AS total, min(seq) AS oldest FROM wakes WHERE ${hasState(state)} GROUP BY route) AS counts
  JOIN wakes ON seq = oldest`;
const countOutcomes = (state: QueueState): string => `
  SELECT state, outcomes.route, actor, total, NULL
  FROM (SELECT route, count(*) AS total, min(event) AS oldest FROM outcomes WHERE state = '${state}' GROUP BY route) AS counts
  JOIN outcomes ON event = oldest AND outcomes.route = counts.route`;
const COUNTS = [
  countWakes('queued'),
  countWakes('unapproved'),
  countWakes('dead'),
  countOutcomes('pending'),
  countOutcomes('held'),
  "SELECT 'waiting', route, max(actor), sum(waiting), min(due_at) FROM wake_groups WHERE waiting > 0 GROUP BY route",
].join(' UNION ALL ');

export async function countBacklog(sql: Database, now: number): Promise<Backlog> {
  const rows = await sql.scan<{ state: QueueState; route: Uid; actor: Uid | null; count: number; at: number | null }>(
    COUNTS,
  );
  const names = await namesOf(
    sql,
    rows.flatMap(({ route, actor }) => [route, actor ?? route]),
  );
  const routes = new Map<Uid, RouteBacklog>();
  for (const { state, route, actor, count, at } of rows) {
    const backlog = obtain(
      routes,
      route,
      (): RouteBacklog => ({ route: names(route), pending: 0, held: 0, waiting: 0, unapproved: 0, queued: 0, dead: 0 }),
    );
    backlog[state] = count;
    backlog.actor ??= actor === null ? undefined : names(actor);
    if (at !== null && state === 'queued') backlog.oldestAt = at;
    if (at !== null && state === 'waiting') backlog.dueAt = at;
  }
  const spent = await sql.all<{ route: Uid; free_at: number }>(
    'SELECT route, free_at FROM timers WHERE free_at > ?',
    now,
  );
  for (const { route, free_at } of spent) {
    const backlog = routes.get(route);
    if (backlog) backlog.budgetFreeAt = free_at;
  }
  const holding = [...routes].filter(([, { held }]) => held > 0);
  if (holding.length > 0) {
    const text = 'SELECT uid FROM nodes WHERE uid IN ? AND until_serial IS NULL';
    const live = new Set(
      (
        await sql.all<{ uid: Uid }>(
          text,
          holding.map(([uid]) => uid),
        )
      ).map(({ uid }) => uid),
    );
    for (const [uid, backlog] of holding) if (!live.has(uid)) backlog.routeRemoved = true;
  }

  const addresses = async (table: string, column: string): Promise<Address[]> => {
    const text = `SELECT address FROM identities WHERE uid IN (SELECT ${column} FROM ${table}) ORDER BY address`;
    return (await sql.all<{ address: Address }>(text)).map(({ address }) => address);
  };
  return {
    unrouted: await countUnrouted(sql),
    routes: [...routes.values()].sort((a, b) => (a.route < b.route ? -1 : 1)),
    cursors: (await addresses('cursors', 'source')).map((address) => address.slice('source.'.length)),
    paused: await addresses('pauses', 'uid'),
    resumed: await sql.all('SELECT address, at FROM resumes JOIN identities ON identities.uid = resumes.uid'),
  };
}

async function countUnrouted(sql: Reader): Promise<number> {
  return (await sql.all<{ count: number }>('SELECT count(*) AS count FROM unrouted'))[0]?.count ?? 0;
}
