import { bytesOf, withinBytes } from '../base/collections';
import { parseOwnJson, stringifyJson } from '../base/json';
import { LIMITS } from '../base/limits';
import type { StepRecord } from '../graph/records';
import type { Uid } from '../graph/revision';
import {
  type BudgetUse,
  type Changes,
  type Group,
  groupId,
  type Memory,
  type NewWake,
  type Outcome,
  type StoredEvent,
} from '../graph/turn';
import { bulk, type Reader, type Transaction, type Writer } from './database';
import { endKeys } from './ended-keys';
import type { Events } from './events';
import { encodeReason } from './reasons';
import { SqlRoutingStore } from './routing-store';
import { insertWakes, type Wakes } from './wakes';

/** An event that waits for a route's slow or deferring transforms. */
export interface Pending {
  stored: StoredEvent;
  serial: number;
  /** When its deferral ended or it was released; 0 if its transforms have not run yet. */
  dueAt: number;
  released: boolean;
  /** What the route's transforms last said of it. */
  steps: StepRecord[];
}

/** The work, besides unrouted events, for which the router must take another turn. */
export interface DueWork {
  serial: number;
  /** When a group is next due. */
  dueAt?: number;
  /** The routes that have pending events, and when the first of each is due. */
  pending: Map<Uid, number>;
}

/** The lease that lets one daemon run the transforms of a route's pending events. */
export const pendingTask = (route: Uid): string => `pending ${route}`;

const OUTCOMES = bulk(
  'replace',
  'outcomes',
  'event, route, actor, serial, state, at, bytes, key, due_at, wake, view_id, reason, steps',
  2,
);
const COLLECTED = bulk('update', 'outcomes', 'event, route, state, wake', 2);
/** The table `views` holds events as a route's transforms left them, where that differs from how they arrived. */
const VIEWS = bulk('insert', 'views', 'id, body');
const MEMORIES = bulk('replace', 'memories', 'key, value, expires_at');
const ROUTINGS = bulk('insert', 'routings', 'last_seq, first_seq, serial');
const GROUPS = bulk(
  'replace',
  'wake_groups',
  'id, route, key, actor, waiting, first_at, last_at, woke_at, run_at, due_at',
);
/** One row for each route: its use of its budget, and when one of its groups is next due. */
const TIMERS = bulk('replace', 'timers', 'route, spent, free_at');

/** What routing reads. Outside a turn the answers may be out of date by the time that they are used. */
export class RoutingReader extends SqlRoutingStore {
  protected readonly events: Events;

  constructor(sql: Reader, events: Events) {
    super(sql);
    this.events = events;
  }

  async dueWork(): Promise<DueWork> {
    // The recursion hops from route to route in the index, rather than reading every pending event.
    const rows = await this.sql.all<{ route: Uid | null; due_at: number | null; serial: number | null }>(`
      WITH RECURSIVE routes (route) AS (
        SELECT min(route) FROM outcomes WHERE state = 'pending'
        UNION ALL
        SELECT (SELECT min(route) FROM outcomes WHERE state = 'pending' AND route > routes.route)
        FROM routes WHERE route IS NOT NULL
      )
      SELECT route, (SELECT max(serial) FROM revisions) AS serial, CASE
        WHEN route IS NULL THEN (SELECT min(due_at) FROM timers WHERE due_at IS NOT NULL)
        ELSE (SELECT min(due_at) FROM outcomes WHERE state = 'pending' AND route = routes.route)
      END AS due_at FROM routes`);
    const dueWork: DueWork = { serial: rows[0]?.serial ?? 0, pending: new Map() };
    for (const { route, due_at } of rows) {
      if (route === null) dueWork.dueAt = due_at ?? undefined;
      else dueWork.pending.set(route, due_at ?? 0);
    }
    return dueWork;
  }

  /** Oldest first. */
  async unrouted(limit: number): Promise<StoredEvent[]> {
    const text = 'SELECT seq, bytes FROM unrouted ORDER BY seq LIMIT ?';
    const rows = await this.sql.all<{ seq: number; bytes: number }>(text, limit);
    return this.events.read(
      this.sql,
      withinBytes(rows, LIMITS.wakeBytes / 4).map(({ seq }) => seq),
    );
  }

  /** The seqs of the oldest and the newest event that is still to be routed. */
  async unroutedRange(): Promise<{ first: number; last: number } | undefined> {
    const text = 'SELECT (SELECT min(seq) FROM unrouted) AS first, (SELECT max(seq) FROM unrouted) AS last';
    const [range] = await this.sql.all<{ first: number; last: number }>(text);
    return range?.first ? range : undefined;
  }

  /** `reserve` is told their bytes before they are read, and may wait for that much memory. */
  async pending(
    route: Uid,
    now: number,
    limit: number,
    reserve?: (bytes: number) => Promise<void>,
  ): Promise<Pending[]> {
    const rows = await this.sql.all<{
      event: number;
      serial: number;
      bytes: number;
      due_at: number;
      released: number | null;
      steps: string | null;
    }>(
      `SELECT event, serial, bytes, due_at, released, steps FROM outcomes
       WHERE state = 'pending' AND route = ? AND due_at <= ? ORDER BY due_at, event LIMIT ?`,
      route,
      now,
      limit,
    );
    const taken = withinBytes(rows, LIMITS.wakeBytes / 4);
    await reserve?.(bytesOf(taken));
    const events = await this.events.read(
      this.sql,
      taken.map(({ event }) => event),
    );
    return taken.map(({ serial, due_at, released, steps }, index) => ({
      stored: events[index] as StoredEvent,
      serial,
      dueAt: due_at,
      released: released === 1,
      steps: steps === null ? [] : parseOwnJson<StepRecord[]>(steps),
    }));
  }

  /** Of these, the ones that nobody has settled, discarded or sent through another revision since they were read. */
  async stillPending(route: Uid, events: readonly Pending[]): Promise<Set<StoredEvent>> {
    const text = "SELECT event, serial FROM outcomes WHERE event IN ? AND route = ? AND state = 'pending'";
    const rows = await this.sql.all<{ event: number; serial: number }>(
      text,
      events.map(({ stored }) => stored.seq),
      route,
    );
    const serials = new Map(rows.map(({ event, serial }) => [event, serial]));
    return new Set(
      events.filter(({ stored, serial }) => serials.get(stored.seq) === serial).map(({ stored }) => stored),
    );
  }
}

/** A transaction that may change what routing reads. Only one runs at a time, across all daemons. */
export class Turn extends RoutingReader {
  readonly transaction: Transaction;
  readonly #wakes: Wakes;
  readonly #asked = new Set<string>();
  readonly #recalled = new Map<string, Memory>();

  constructor(sql: Reader, transaction: Transaction, events: Events, wakes: Wakes) {
    super(sql, events);
    this.transaction = transaction;
    this.#wakes = wakes;
  }

  /** Reads each key once, although the transforms and the commit both ask: nothing else can write during a turn. */
  override async recall(keys: string[]): Promise<Map<string, Memory>> {
    const unknown = keys.filter((key) => !this.#asked.has(key));
    if (unknown.length > 0) for (const [key, memory] of await super.recall(unknown)) this.#recalled.set(key, memory);
    for (const key of unknown) this.#asked.add(key);
    return new Map(this.#recalled);
  }

  /** `routed` are the events that revision `serial` has now been through. */
  async commit(changes: Changes, serial: number, routed: readonly StoredEvent[]): Promise<void> {
    const { endedKeys, outcomes, wakes, memories, groups, budgetUse } = changes;
    if (outcomes.length + wakes.length + budgetUse.length + routed.length === 0) return;
    const seqs = await this.transaction(async (sql) => {
      await endKeys(sql, endedKeys);
      const wakeSeqs = await insertWakes(sql, wakes);
      await writeOutcomes(sql, outcomes, wakeSeqs);
      await sql.bulk(
        MEMORIES,
        Array.from(memories, ([key, { value, until }]) => [key, stringifyJson(value), Math.ceil(until)]),
      );
      await writeGroups(sql, groups, budgetUse);
      await markRouted(sql, routed, serial);
      return wakeSeqs;
    });
    for (const { wake, transformed, stored } of outcomes) {
      if (wake?.events.length === 1)
        this.#wakes.expect(seqs.get(wake) as number, transformed?.event ?? stored.event, wake.bytes);
    }
  }
}

async function writeOutcomes(sql: Writer, outcomes: readonly Outcome[], wakeSeqs: Map<NewWake, number>): Promise<void> {
  const views = outcomes.flatMap(({ transformed }) => transformed ?? []);
  const ids = await sql.allocate('views', views.length);
  await sql.bulk(
    VIEWS,
    views.map(({ json }, index) => [ids[index] as number, json]),
  );
  let nextView = 0;
  await sql.bulk(
    OUTCOMES,
    outcomes.map(({ stored, route, actor, serial, state, at, key, dueAt, wake, transformed, reason, steps }) => [
      stored.seq,
      route,
      actor,
      serial,
      state,
      at,
      transformed ? Buffer.byteLength(transformed.json) : stored.bytes,
      key ?? null,
      dueAt === undefined ? null : Math.ceil(dueAt),
      (wake && wakeSeqs.get(wake)) ?? null,
      transformed ? (ids[nextView++] as number) : null,
      encodeReason(reason),
      steps.length > 0 ? stringifyJson(steps) : null,
    ]),
  );
  await sql.bulk(
    COLLECTED,
    [...wakeSeqs].flatMap(([{ collected, route }, seq]) => collected.map((event) => [event, route, 'woken', seq])),
  );
}

async function writeGroups(sql: Writer, groups: readonly Group[], budgetUse: readonly BudgetUse[]): Promise<void> {
  if (budgetUse.length === 0) return;
  const isFinished = ({ waiting, dueAt }: Group): boolean => waiting === 0 && dueAt === undefined;
  await sql.run('DELETE FROM wake_groups WHERE id IN ?', groups.filter(isFinished).map(groupId));
  await sql.bulk(
    GROUPS,
    groups
      .filter((group) => !isFinished(group))
      .map((group) => {
        const { route, key, actor, waiting, firstAt, lastAt, wokeAt, runAt, dueAt } = group;
        return [
          groupId(group),
          route,
          key,
          actor,
          waiting,
          firstAt,
          lastAt,
          wokeAt ?? null,
          runAt ?? null,
          dueAt ?? null,
        ];
      }),
  );
  await sql.bulk(
    TIMERS,
    budgetUse.map(({ route, times, freeAt }) => [route, JSON.stringify(times), freeAt]),
  );
  await setTimers(
    sql,
    budgetUse.map(({ route }) => route),
  );
}

/** A route is due when its first group is, or when its budget next allows, whichever is later. */
export async function setTimers(sql: Writer, routes: readonly Uid[]): Promise<void> {
  await sql.run(
    `UPDATE timers SET due_at = (
       SELECT CASE WHEN due_at < timers.free_at THEN timers.free_at ELSE due_at END FROM wake_groups
       WHERE route = timers.route AND due_at IS NOT NULL ORDER BY wake_groups.due_at LIMIT 1
     ) WHERE route IN ?`,
    routes,
  );
}

/** Takes the events off the `unrouted` list, and records by ranges of seqs which revision routed them. */
async function markRouted(sql: Writer, events: readonly StoredEvent[], serial: number): Promise<void> {
  if (events.length === 0) return;
  const runs: [last: number, first: number, serial: number][] = [];
  for (const { seq } of events) {
    const run = runs.at(-1);
    if (run?.[0] === seq - 1) run[0] = seq;
    else runs.push([seq, seq, serial]);
  }
  await sql.bulk(ROUTINGS, runs);
  await sql.run(
    'DELETE FROM unrouted WHERE seq IN ?',
    events.map(({ seq }) => seq),
  );
}
