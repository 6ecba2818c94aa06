import { distinct, withinBytes } from '../base/collections';
import { parseOwnJson, stringifyJson } from '../base/json';
import type { Rate } from '../base/units';
import type { OrgEvent } from '../graph/event';
import { BEHIND, MAIN_QUEUE, type QueuedWake } from '../graph/queue';
import type { Reason } from '../graph/reason';
import type { WakeState } from '../graph/records';
import type { Uid } from '../graph/revision';
import { groupId, type NewWake } from '../graph/turn';
import { Batcher } from './batcher';
import { addStarts, type BudgetStart } from './budget-starts';
import { bulk, type Database, type Reader, type Value, type Writer } from './database';
import { insertEvents, type NewEvent } from './events';
import { eventIn } from './large-events';
import { decodeWakeReason, encodeReason } from './reasons';
import { Recent } from './recent';

export const deliveryTask = (actor: Uid): string => `deliver ${actor}`;

export interface DueWake extends QueuedWake {
  id: string;
  serial: number;
  batched: 0 | 1;
  bytes: number;
  attempts: number;
  first_try_at: number | null;
  /** It tells of an inbox, in place of carrying events. */
  is_notice: 0 | 1;
}

/** How an attempt ended, as it is stored with its wake. */
export interface Settlement {
  wake: DueWake;
  actor: Uid;
  /** `queued` to try again at `dueAt`, and `discarded` if the attempt was cancelled. */
  state: Exclude<WakeState, 'unapproved'>;
  startedAt: number;
  ms: number;
  dueAt: number;
  /** The time for which a wake is tried again begins anew with its next attempt. */
  restartsRetries?: boolean;
  /** Its route's, which counts it if it was delivered. */
  budget?: Rate;
  reason?: Reason;
  output?: string;
  /** What came of it, stored with the result or not at all. */
  events?: NewEvent[];
}

const WAKES = bulk(
  'insert',
  'wakes',
  'seq, id, route, actor, queue, serial, order_key, batched, bytes, created_at, state, due_at, attempts, reason, events, notice, approval',
);
const FINISHED = bulk('update', 'wakes', 'seq, state, attempts, finished_at, ms, reason, output');
// Leaves the state alone: the wake may have been discarded, or its route removed, during the attempt.
const POSTPONED = bulk('update', 'wakes', 'seq, due_at, attempts, first_try_at, reason, output');
const FAILURES = bulk('replace', 'failures', 'wake, slot, at, ms, reply', 2);
const FAILURES_KEPT = 20;

const QUEUED_WAKE = 'seq, id, actor, route, queue, order_key AS "orderKey", due_at AS "dueAt"';
/** The columns of a `DueWake`. */
export const DUE_WAKE = `${QUEUED_WAKE}, serial, batched, bytes, attempts, first_try_at,
  CASE WHEN notice IS NULL THEN 0 ELSE 1 END AS is_notice`;
/** Its parameters are the actor, the queue, the seqs to leave out, and the actor again. */
const SELECT_TO_SEND = `SELECT ${DUE_WAKE} FROM wakes
  WHERE state = 'queued' AND actor = ? AND queue = ? AND seq NOT IN ?
    AND NOT EXISTS (SELECT 1 FROM handovers WHERE handovers.actor = ?)`;
const SELECT_DUE = `${SELECT_TO_SEND} AND due_at <= ? ORDER BY due_at, seq LIMIT ?`;

/** The actors' queues. */
export class Wakes {
  readonly #database: Database;
  readonly #recent = new Recent<OrgEvent>();
  /** By actor, so that one lost lease fails only that actor's results. */
  readonly #batchers = new Map<Uid, Batcher<Settlement, never>>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** Keeps the one event of a new wake in memory, so that its delivery need not read it back. */
  expect(seq: number, event: OrgEvent, bytes: number): void {
    this.#recent.put(seq, event, bytes);
  }

  /** Taking a wake writes nothing: one daemon delivers to an actor at a time, and it knows what it has under way. */
  async due(
    actor: Uid,
    queue: Uid,
    now: number,
    room: { count: number; bytes: number },
    except: number[],
  ): Promise<{ wakes: DueWake[]; more: boolean }> {
    const rows = await this.#database.all<DueWake>(SELECT_DUE, actor, queue, except, actor, now, room.count);
    const wakes = withinBytes(rows, room.bytes);
    return { wakes, more: wakes.length < rows.length || rows.length === room.count };
  }

  /** When the next wake that is not due yet will be. */
  async nextDue(actor: Uid, queue: Uid, now: number): Promise<number | undefined> {
    const text = `SELECT min(due_at) AS due_at FROM wakes
      WHERE state = 'queued' AND actor = ? AND queue = ? AND due_at > ? AND due_at < ${BEHIND}`;
    return (await this.#database.all<{ due_at: number | null }>(text, actor, queue, now))[0]?.due_at ?? undefined;
  }

  /** The latest wake in the queue that is due and has never been tried. */
  async newestUntried(actor: Uid, queue: Uid, except: number[]): Promise<DueWake | undefined> {
    const text = `${SELECT_TO_SEND} AND due_at = 0 AND attempts = 0 ORDER BY seq DESC LIMIT 1`;
    return (await this.#database.all<DueWake>(text, actor, queue, except, actor))[0];
  }

  /** Those of the wakes with these ids that are still queued. */
  async queued(ids: readonly string[]): Promise<(QueuedWake & { id: string; lastError?: string })[]> {
    if (ids.length === 0) return [];
    const text = `SELECT ${QUEUED_WAKE}, state, reason FROM wakes WHERE id IN ?`;
    const rows = await this.#database.all<QueuedWake & { id: string; state: string; reason: string | null }>(text, ids);
    return rows.flatMap(({ state, reason, ...wake }) => {
      if (state !== 'queued') return [];
      const last = decodeWakeReason(reason, state);
      return { ...wake, lastError: last && 'text' in last ? last.text : undefined };
    });
  }

  /** The actor's queues that have any wakes. */
  queuesOf(actor: Uid): Promise<Uid[]> {
    return queuesOf(this.#database, actor);
  }

  /** Moves the next wakes of these routes to the routes' own queues, out of the way of the actor's other wakes. */
  async moveToRouteQueues(actor: Uid, routes: readonly Uid[], now: number): Promise<void> {
    const text = `UPDATE wakes SET queue = route WHERE seq IN (
      SELECT seq FROM wakes WHERE state = 'queued' AND actor = ? AND queue = ${MAIN_QUEUE} AND route IN ?
      ORDER BY due_at, seq LIMIT 1000)`;
    // New wakes sort first, so in a queue that never empties a retry would otherwise never get its turn.
    const overdue =
      "UPDATE wakes SET due_at = 0 WHERE state = 'queued' AND actor = ? AND queue IN ? AND due_at > 0 AND due_at <= ?";
    await this.#database.transaction(async (sql) => {
      await sql.run(text, actor, routes);
      await sql.run(overdue, actor, routes, now);
    });
  }

  makeDue(actor: Uid): Promise<void> {
    return this.#database.transaction((sql) => makeWakesDue(sql, [actor]));
  }

  /** What each wake carries: its events as its route's transforms left them, oldest first. */
  async eventsOf(wakes: readonly DueWake[]): Promise<OrgEvent[][]> {
    const known = wakes.map(({ seq }) => this.#recent.take(seq));
    const missing = wakes.filter((_, index) => !known[index]).map(({ seq }) => seq);
    const loaded = missing.length > 0 ? await loadEvents(this.#database, missing) : undefined;
    return wakes.map(({ seq }, index) => (known[index] ? [known[index]] : (loaded?.get(seq) ?? [])));
  }

  /** The oldest event that was in the inbox when a notice was made, as its route saw it. */
  async subjectOf({ seq, route }: DueWake): Promise<OrgEvent | undefined> {
    const [wake] = await this.#database.all<{ events: string }>('SELECT events FROM wakes WHERE seq = ?', seq);
    const text = `SELECT ${VIEW_BODY} AS body FROM outcomes WHERE event IN ? AND route = ?`;
    const [row] = await this.#database.all<{ body: string }>(text, JSON.parse(wake?.events ?? '[]'), route);
    return row && eventIn(row.body);
  }

  /** Stores an attempt's result with the events that came of it, and makes the next wake of its key due. */
  settle(settlement: Settlement): Promise<unknown> {
    let batcher = this.#batchers.get(settlement.actor);
    if (!batcher) {
      batcher = new Batcher(this.#database, (sql, all) => writeSettlements(sql, settlement.actor, all));
      this.#batchers.set(settlement.actor, batcher);
    }
    return batcher.add([settlement]);
  }
}

export async function insertWakes(sql: Writer, wakes: readonly NewWake[]): Promise<Map<NewWake, number>> {
  if (wakes.length === 0) return new Map();
  const seqs = await sql.allocate('wakes', wakes.length);
  const orderKeys = wakes.map(({ route, key }) => (key === undefined ? null : groupId({ route, key })));
  await sql.bulk(
    WAKES,
    wakes.map(({ id, route, actor, serial, batched, bytes, at, dead, events, notice, approval }, index): Value[] => [
      seqs[index] as number,
      id,
      route,
      actor,
      MAIN_QUEUE,
      serial,
      orderKeys[index] ?? null,
      Number(batched),
      bytes,
      at,
      dead ? 'dead' : approval ? 'unapproved' : 'queued',
      orderKeys[index] === null ? 0 : BEHIND,
      0,
      encodeReason(dead),
      `[${events.join(',')}]`,
      notice ? stringifyJson(notice) : null,
      approval ? JSON.stringify(approval) : null,
    ]),
  );
  await advanceKeys(sql, orderKeys);
  sql.announce({ topic: 'wakes', actors: distinct(wakes.map(({ actor }) => actor)) });
  return new Map(wakes.map((wake, index) => [wake, seqs[index] as number]));
}

/** Makes the wakes of these actors that wait for another try due now. */
export async function makeWakesDue(sql: Writer, actors: Uid[]): Promise<void> {
  // A queue at a time, so that the index leads straight past a backlog of wakes that are due already.
  const text = `UPDATE wakes SET due_at = 0
    WHERE state = 'queued' AND actor = ? AND queue = ? AND due_at > 0 AND due_at < ${BEHIND}`;
  let changed = 0;
  for (const actor of actors)
    for (const queue of await queuesOf(sql, actor)) changed += await sql.run(text, actor, queue);
  if (changed > 0) sql.announce({ topic: 'wakes' });
}

async function queuesOf(sql: Reader, actor: Uid): Promise<Uid[]> {
  const text = "SELECT min(queue) AS queue FROM wakes WHERE state = 'queued' AND actor = ? AND queue > ?";
  const queues: Uid[] = [];
  for (;;) {
    const [row] = await sql.all<{ queue: Uid | null }>(text, actor, queues.at(-1) ?? MAIN_QUEUE - 1);
    if (typeof row?.queue !== 'number') return queues;
    queues.push(row.queue);
  }
}

/** For each of these keys that has no wake due or under way, makes the oldest queued wake due. */
export async function advanceKeys(sql: Writer, orderKeys: readonly (string | null)[]): Promise<void> {
  const names = distinct(orderKeys.filter((key) => key !== null));
  if (names.length === 0) return;
  // One transaction may add a wake while another finishes that key's last one, and the later must see the earlier.
  await sql.lockKeyOrder();
  // A wake that is under way sorts first among those of its key.
  const first =
    "SELECT seq FROM wakes WHERE state = 'queued' AND order_key = value AND order_key IS NOT NULL ORDER BY due_at, seq LIMIT 1";
  await sql.run(
    `UPDATE wakes SET due_at = 0 WHERE seq IN (SELECT (${first}) FROM TEXTS(?)) AND due_at = ${BEHIND}`,
    names,
  );
}

async function writeSettlements(sql: Writer, actor: Uid, settlements: readonly Settlement[]): Promise<never[]> {
  const finished: Value[][] = [];
  const postponed: Value[][] = [];
  const failures: Value[][] = [];
  const orderKeys: string[] = [];
  const starts: BudgetStart[] = [];
  for (const {
    wake,
    state,
    startedAt,
    ms,
    dueAt,
    restartsRetries,
    budget,
    reason: why,
    output = null,
  } of settlements) {
    const reason = encodeReason(why);
    const attempts = wake.attempts + 1;
    const firstTryAt = restartsRetries ? null : (wake.first_try_at ?? startedAt);
    if (state === 'queued') postponed.push([wake.seq, dueAt, attempts, firstTryAt, reason, output]);
    else finished.push([wake.seq, state, attempts, startedAt + ms, ms, reason, output]);
    if (state !== 'delivered' && state !== 'skipped')
      failures.push([wake.seq, attempts % FAILURES_KEPT, startedAt, ms, reason ?? '']);
    if (state !== 'queued' && wake.orderKey !== null) orderKeys.push(wake.orderKey);
    if (budget && state === 'delivered') starts.push({ route: wake.route, startedAt, endedAt: startedAt + ms, budget });
  }
  await sql.fence(deliveryTask(actor));
  await sql.bulk(FINISHED, finished);
  await sql.bulk(POSTPONED, postponed);
  await sql.bulk(FAILURES, failures);
  await addStarts(sql, starts);
  await advanceKeys(sql, orderKeys);
  await insertEvents(
    sql,
    settlements.flatMap(({ events }) => events ?? []),
  );
  return [];
}

async function loadEvents(sql: Reader, seqs: readonly number[]): Promise<Map<number, OrgEvent[]>> {
  const wakes = await sql.all<{ seq: number; bytes: number; events: string; notice: string | null }>(
    'SELECT seq, bytes, events, notice FROM wakes WHERE seq IN ?',
    seqs,
  );
  const rows = await sql.all<{ wake: number; body: string }>(
    `SELECT wake, ${VIEW_BODY} AS body FROM outcomes WHERE event IN ? AND wake IN ? ORDER BY event`,
    wakes.flatMap(({ events }) => JSON.parse(events) as number[]),
    seqs,
  );
  const events = new Map(
    wakes.map(({ seq, notice }) => [seq, notice === null ? [] : [parseOwnJson<OrgEvent>(notice)]]),
  );
  const sizes = new Map(wakes.map(({ seq, bytes }) => [seq, bytes]));
  for (const { wake, body } of rows) events.get(wake)?.push(eventIn(body, sizes.get(wake)));
  return events;
}

/** For a row of `outcomes`: its event as that route saw it. */
export const VIEW_BODY = `coalesce((SELECT body FROM views WHERE id = outcomes.view_id),
  (SELECT body FROM events WHERE seq = outcomes.event))`;
