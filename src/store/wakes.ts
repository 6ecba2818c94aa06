import { distinct, withinBytes } from '../base/collections';
import { parseOwnJson, stringifyJson } from '../base/json';
import type { Rate } from '../base/units';
import type { OrgEvent } from '../graph/event';
import type { Reason } from '../graph/reason';
import type { Uid } from '../graph/revision';
import { groupId, type NewWake } from '../graph/routing-store';
import { Batcher } from './batcher';
import { bulk, type Database, type Reader, type Value, type Writer } from './database';
import { insertEvents, type NewEvent } from './events';
import { eventIn } from './large-events';
import { encodeReason } from './reasons';
import { Recent } from './recent';
import { addRuns, type Run } from './runs';

/** The `due_at` of a wake that waits for an earlier one in its lane. */
export const BEHIND = Number.MAX_SAFE_INTEGER;

/** An actor's own queue. A route that is paused, or has a rate or breaker of its own, gets a siding named by its uid. */
export const MAIN_QUEUE: Uid = -1;

export const deliveryTask = (actor: Uid): string => `deliver ${actor}`;

export interface DueWake {
  seq: number;
  id: string;
  route: Uid;
  serial: number;
  lane: string | null;
  batched: 0 | 1;
  bytes: number;
  attempts: number;
  first_try_at: number | null;
  /** It tells of an inbox, in place of carrying events. */
  is_notice: 0 | 1;
}

/** How an attempt ended. */
export interface Settlement {
  wake: DueWake;
  actor: Uid;
  /** `queued` to try again at `dueAt`. */
  state: 'delivered' | 'skipped' | 'dead' | 'queued';
  startedAt: number;
  ms: number;
  dueAt: number;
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
  'seq, id, route, actor, siding, serial, lane, batched, bytes, created_at, state, due_at, attempts, reason, events, notice',
);
const FINISHED = bulk('update', 'wakes', 'seq, state, attempts, finished_at, ms, reason, output');
// Leaves the state alone: the wake may have been discarded, or its route removed, during the attempt.
const POSTPONED = bulk('update', 'wakes', 'seq, due_at, attempts, first_try_at, reason, output');
const FAILURES = bulk('replace', 'failures', 'wake, slot, at, ms, reply', 2);
const FAILURES_KEPT = 20;

/** The actors' queues. */
export class Wakes {
  readonly #database: Database;
  readonly #recent = new Recent<OrgEvent>();
  /** By actor, so that one lost lease fails only that actor's results. */
  readonly #batchers = new Map<Uid, Batcher<Settlement, never>>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** Notes the one event of a new wake, which is about to be asked for. */
  expect(seq: number, event: OrgEvent, bytes: number): void {
    this.#recent.put(seq, event, bytes);
  }

  /** Claiming writes nothing: one daemon delivers to an actor at a time, and it knows what it has in flight. */
  async due(
    actor: Uid,
    siding: Uid,
    now: number,
    room: { count: number; bytes: number },
    except: number[],
  ): Promise<{ wakes: DueWake[]; more: boolean }> {
    const rows = await this.#database.all<DueWake>(
      `SELECT seq, id, route, serial, lane, batched, bytes, attempts, first_try_at,
         CASE WHEN notice IS NULL THEN 0 ELSE 1 END AS is_notice FROM wakes
       WHERE state = 'queued' AND actor = ? AND siding = ? AND due_at <= ? AND seq NOT IN ?
         AND NOT EXISTS (SELECT 1 FROM handovers WHERE handovers.actor = ?)
       ORDER BY due_at, seq LIMIT ?`,
      actor,
      siding,
      now,
      except,
      actor,
      room.count,
    );
    const wakes = withinBytes(rows, room.bytes);
    return { wakes, more: wakes.length < rows.length || rows.length === room.count };
  }

  /** When the next wake that is not due yet will be. */
  async nextDue(actor: Uid, siding: Uid, now: number): Promise<number | undefined> {
    const text = `SELECT min(due_at) AS due_at FROM wakes
      WHERE state = 'queued' AND actor = ? AND siding = ? AND due_at > ? AND due_at < ${BEHIND}`;
    return (await this.#database.all<{ due_at: number | null }>(text, actor, siding, now))[0]?.due_at ?? undefined;
  }

  /** The actor's queues that have any wakes. */
  sidings(actor: Uid): Promise<Uid[]> {
    return sidingsOf(this.#database, actor);
  }

  /** Moves the next wakes of these routes to their sidings, out of the way of the actor's other wakes. */
  async shunt(actor: Uid, routes: readonly Uid[], now: number): Promise<void> {
    const text = `UPDATE wakes SET siding = route WHERE seq IN (
      SELECT seq FROM wakes WHERE state = 'queued' AND actor = ? AND siding = ${MAIN_QUEUE} AND route IN ?
      ORDER BY due_at, seq LIMIT 1000)`;
    // New wakes sort first, so on a siding that never empties a retry would otherwise never get its turn.
    const overdue =
      "UPDATE wakes SET due_at = 0 WHERE state = 'queued' AND actor = ? AND siding IN ? AND due_at > 0 AND due_at <= ?";
    await this.#database.transaction(async (sql) => {
      await sql.run(text, actor, routes);
      await sql.run(overdue, actor, routes, now);
    });
  }

  hasten(actor: Uid): Promise<void> {
    return this.#database.transaction((sql) => hastenWakes(sql, [actor]));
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
  const lanes = wakes.map(({ route, key }) => (key === undefined ? null : groupId({ route, key })));
  await sql.bulk(
    WAKES,
    wakes.map(({ id, route, actor, serial, batched, bytes, at, dead, events, notice }, index): Value[] => [
      seqs[index] as number,
      id,
      route,
      actor,
      MAIN_QUEUE,
      serial,
      lanes[index] ?? null,
      Number(batched),
      bytes,
      at,
      dead ? 'dead' : 'queued',
      lanes[index] === null ? 0 : BEHIND,
      0,
      encodeReason(dead),
      `[${events.join(',')}]`,
      notice ? stringifyJson(notice) : null,
    ]),
  );
  await advanceKeys(sql, lanes);
  sql.announce({ topic: 'wakes', actors: distinct(wakes.map(({ actor }) => actor)) });
  return new Map(wakes.map((wake, index) => [wake, seqs[index] as number]));
}

/** Makes the wakes of these actors that wait for another try due now. */
export async function hastenWakes(sql: Writer, actors: Uid[]): Promise<void> {
  // A siding at a time, so that the index leads straight past a backlog of wakes that are due already.
  const text = `UPDATE wakes SET due_at = 0
    WHERE state = 'queued' AND actor = ? AND siding = ? AND due_at > 0 AND due_at < ${BEHIND}`;
  let hastened = 0;
  for (const actor of actors)
    for (const siding of await sidingsOf(sql, actor)) hastened += await sql.run(text, actor, siding);
  if (hastened > 0) sql.announce({ topic: 'wakes' });
}

async function sidingsOf(sql: Reader, actor: Uid): Promise<Uid[]> {
  const text = "SELECT min(siding) AS siding FROM wakes WHERE state = 'queued' AND actor = ? AND siding > ?";
  const sidings: Uid[] = [];
  for (;;) {
    const [row] = await sql.all<{ siding: Uid | null }>(text, actor, sidings.at(-1) ?? MAIN_QUEUE - 1);
    if (typeof row?.siding !== 'number') return sidings;
    sidings.push(row.siding);
  }
}

/** In each of these lanes where no wake is under way, makes the oldest due. */
export async function advanceKeys(sql: Writer, lanes: readonly (string | null)[]): Promise<void> {
  const names = distinct(lanes.filter((lane) => lane !== null));
  if (names.length === 0) return;
  // One transaction may add to a lane while another finishes its last wake, and the later must see the earlier.
  await sql.lockKeyOrder();
  // A wake that is under way sorts first in its lane.
  const first =
    "SELECT seq FROM wakes WHERE state = 'queued' AND lane = value AND lane IS NOT NULL ORDER BY due_at, seq LIMIT 1";
  await sql.run(
    `UPDATE wakes SET due_at = 0 WHERE seq IN (SELECT (${first}) FROM TEXTS(?)) AND due_at = ${BEHIND}`,
    names,
  );
}

async function writeSettlements(sql: Writer, actor: Uid, settlements: readonly Settlement[]): Promise<never[]> {
  const [finished, postponed, failures]: [Value[][], Value[][], Value[][]] = [[], [], []];
  const lanes: string[] = [];
  const runs: Run[] = [];
  for (const { wake, state, startedAt, ms, dueAt, budget, reason: why, output = null } of settlements) {
    const reason = encodeReason(why);
    const attempts = wake.attempts + 1;
    if (state === 'queued') postponed.push([wake.seq, dueAt, attempts, wake.first_try_at ?? startedAt, reason, output]);
    else finished.push([wake.seq, state, attempts, startedAt + ms, ms, reason, output]);
    if (state === 'queued' || state === 'dead')
      failures.push([wake.seq, attempts % FAILURES_KEPT, startedAt, ms, reason ?? '']);
    if (state !== 'queued' && wake.lane !== null) lanes.push(wake.lane);
    if (budget && state === 'delivered') runs.push({ route: wake.route, startedAt, endedAt: startedAt + ms, budget });
  }
  await sql.fence(deliveryTask(actor));
  await sql.bulk(FINISHED, finished);
  await sql.bulk(POSTPONED, postponed);
  await sql.bulk(FAILURES, failures);
  await addRuns(sql, runs);
  await advanceKeys(sql, lanes);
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
