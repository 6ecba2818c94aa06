import { distinct, groupBy } from '../base/collections';
import { BEHIND, MAIN_QUEUE } from '../graph/queue';
import type { Reason } from '../graph/reason';
import type { Uid } from '../graph/revision';
import { groupId } from '../graph/turn';
import { selectedStates, selectOutcomes, selectWakes } from './backlog';
import { bulk, type Database, type Value, type Where, type Writer } from './database';
import { handOverPart, hasHandovers } from './handovers';
import type { QueueSelector } from './queries';
import { encodeReason } from './reasons';
import { setTimers } from './turn';
import { advanceKeys } from './wakes';

/** A large selection is changed a part at a time, so that the daemon keeps serving. */
const PART = 1000;
const PER_SCAN = 25 * PART;

const REVIVED = bulk(
  'update',
  'wakes',
  'seq, state, actor, queue, due_at, attempts, first_try_at, finished_at, decision',
);
const PAUSES = bulk('keep', 'pauses', 'uid');
const RESUMES = bulk('replace', 'resumes', 'uid, at');

export interface OutcomeKey {
  event: number;
  route: Uid;
  key: string | null;
}

interface DeadLetter {
  seq: number;
  route: Uid;
  actor: Uid;
  order_key: string | null;
  approval: string | null;
  decision: string | null;
}

/** What an operator does to unfinished work. */
export class Operator {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** `actorFor` says who gets a dead letter now; one that nobody would get stays dead. */
  async retry(selector: QueueSelector, actorFor: (route: Uid, former: Uid) => Uid | undefined): Promise<number> {
    // An unfinished handover would take a dead letter that is queued again here for one of the wakes that it must move.
    await this.finishHandovers();
    let count = 0;
    if (selectedStates(selector, 'queued').length > 0) {
      const failed = (): Where => selectWakes(selector, 'queued').and(`due_at < ${BEHIND}`).and('attempts > 0');
      const makeDue = `UPDATE wakes SET due_at = 0 WHERE seq IN ? AND due_at < ${BEHIND}`;
      for await (const part of this.#partsOf<{ seq: number }>('wakes', ['seq'], failed)) {
        count += await this.#change((sql) =>
          sql.run(
            makeDue,
            part.map(({ seq }) => seq),
          ),
        );
      }
    }
    for (let after = selectedStates(selector, 'dead').length > 0 ? 0 : undefined; after !== undefined; ) {
      const where = selectWakes(selector, 'dead').and('seq > ?', after);
      const part = await this.#change(async (sql) => {
        const text = `SELECT seq, route, actor, order_key, approval, decision FROM wakes
          WHERE ${where} ORDER BY seq LIMIT ${PART}`;
        const dead = await sql.all<DeadLetter>(text, ...where.parameters);
        const rows = dead.flatMap((letter) => {
          const actor = actorFor(letter.route, letter.actor);
          return actor === undefined ? [] : [revived(letter, actor)];
        });
        await sql.bulk(REVIVED, rows);
        await advanceKeys(
          sql,
          dead.map(({ order_key }) => order_key),
        );
        return { revived: rows.length, last: dead[PART - 1]?.seq };
      });
      count += part.revived;
      after = part.last;
    }
    return count;
  }

  /** Sends held and pending events through revision `serial`. Those of a route that is not in `routes` stay. */
  async release(selector: QueueSelector, serial: number, routes: readonly Uid[], now: number): Promise<number> {
    let count = 0;
    for (const state of selectedStates(selector, 'pending', 'held')) {
      const where = (): Where => selectOutcomes(selector, state).and('route IN ?', routes);
      const released = state === 'held' ? ', released = 1' : '';
      const text = `UPDATE outcomes SET state = 'pending', serial = ?, due_at = ?${released}
        WHERE event IN ? AND route = ? AND state = ?`;
      for await (const part of this.#partsOf<{ event: number; route: Uid }>('outcomes', ['event', 'route'], where)) {
        count += await this.#change(async (sql) => {
          let changed = 0;
          for (const [route, own] of groupBy(part, (row) => row.route))
            changed += await sql.run(
              text,
              serial,
              now,
              own.map(({ event }) => event),
              route,
              state,
            );
          return changed;
        });
      }
    }
    return count;
  }

  async discard(selector: QueueSelector, now: number): Promise<number> {
    await this.finishHandovers();
    let count = 0;
    const untilNone = async (part: (sql: Writer) => Promise<number>): Promise<void> => {
      for (let changed = PART; changed === PART; count += changed) changed = await this.#change(part);
    };
    for (const state of selectedStates(selector, 'unapproved', 'queued', 'dead')) {
      const where = selectWakes(selector, state).and('created_at <= ?', now);
      await untilNone(async (sql) => {
        const text = `SELECT seq, order_key FROM wakes WHERE ${where} LIMIT ${PART}`;
        const rows = await sql.all<{ seq: number; order_key: string | null }>(text, ...where.parameters);
        await sql.run(
          "UPDATE wakes SET state = 'discarded', finished_at = ? WHERE seq IN ?",
          now,
          rows.map(({ seq }) => seq),
        );
        await advanceKeys(
          sql,
          rows.map(({ order_key }) => order_key),
        );
        return rows.length;
      });
    }
    for (const state of selectedStates(selector, 'pending', 'held', 'waiting')) {
      const where = selectOutcomes(selector, state).and('at <= ?', now);
      await untilNone(async (sql) => {
        const rows = await sql.all<OutcomeKey>(
          `SELECT event, route, key FROM outcomes WHERE ${where} LIMIT ${PART}`,
          ...where.parameters,
        );
        await closeOutcomes(sql, rows, 'discarded', { code: 'discarded' });
        return rows.length;
      });
    }
    return count;
  }

  /** Makes what waits on the route due, and says how many events that is. */
  run(route: Uid, now: number): Promise<number> {
    return this.#change(async (sql) => {
      await sql.run('UPDATE wake_groups SET run_at = ?, due_at = 0 WHERE route = ? AND waiting > 0', now, route);
      await setTimers(sql, [route]);
      return this.waitingOn(route, sql);
    });
  }

  /** Returns a way to count the route's wakes from now on, whichever daemon makes them. */
  async watchWakes(route: Uid): Promise<() => Promise<number>> {
    const number = async (text: string, ...parameters: number[]): Promise<number> =>
      (await this.#database.all<{ found: number | null }>(text, ...parameters))[0]?.found ?? 0;
    const last = await number('SELECT max(seq) AS found FROM wakes');
    return () => number('SELECT count(*) AS found FROM wakes WHERE seq > ? AND route = ?', last, route);
  }

  async waitingOn(route: Uid, sql: Pick<Writer, 'all'> = this.#database): Promise<number> {
    const text = 'SELECT sum(waiting) AS count FROM wake_groups WHERE route = ?';
    return (await sql.all<{ count: number | null }>(text, route))[0]?.count ?? 0;
  }

  /** Returns those of the nodes that were not in that state already. */
  pause(uids: readonly Uid[], paused: boolean, now: number): Promise<Uid[]> {
    return this.#database.transaction(async (sql) => {
      const rows = await sql.all<{ uid: Uid }>('SELECT uid FROM pauses WHERE uid IN ?', uids);
      const before = new Set(rows.map(({ uid }) => uid));
      const changed = uids.filter((uid) => before.has(uid) !== paused);
      if (paused)
        await sql.bulk(
          PAUSES,
          changed.map((uid) => [uid]),
        );
      else {
        await sql.run('DELETE FROM pauses WHERE uid IN ?', changed);
        await sql.bulk(
          RESUMES,
          changed.map((uid) => [uid, now]),
        );
      }
      sql.announce({ topic: 'pauses' });
      return changed;
    });
  }

  async paused(): Promise<Set<Uid>> {
    return new Set((await this.#database.all<{ uid: Uid }>('SELECT uid FROM pauses')).map(({ uid }) => uid));
  }

  /** Does the next part of what an apply left to do. False if there was nothing. */
  async handOver(): Promise<boolean> {
    if (!(await hasHandovers(this.#database))) return false;
    await this.#change(handOverPart);
    return true;
  }

  async finishHandovers(): Promise<void> {
    while (await this.handOver());
  }

  /** The keys of the selected rows, in order, each once even if changing a row leaves it selected. */
  async *#partsOf<Key extends Record<string, number>>(
    table: string,
    key: (keyof Key & string)[],
    selection: () => Where,
  ): AsyncGenerator<Key[]> {
    // `+ 0` keeps the database from scanning the table in key order when a partial index has just the selected rows.
    const order = key.map((column) => `${column} + 0`).join(', ');
    for (let last: Key | undefined; ; ) {
      const where = selection().and(`(${order}) > (${key.map(() => '?')})`, ...key.map((column) => last?.[column]));
      const text = `SELECT ${key} FROM ${table} WHERE ${where} ORDER BY ${order} LIMIT ${PER_SCAN}`;
      const rows = await this.#database.scan<Key>(text, ...where.parameters);
      for (let start = 0; start < rows.length; start += PART) yield rows.slice(start, start + PART);
      last = rows[PER_SCAN - 1];
      if (!last) return;
    }
  }

  #change<T>(body: (sql: Writer) => Promise<T>): Promise<T> {
    return changeInTurn(this.#database, body);
  }
}

/** A row for `REVIVED`. A retry is no approval, and an earlier approval holds only for the same actor. */
function revived(letter: DeadLetter, actor: Uid): Value[] {
  const decision = actor === letter.actor ? letter.decision : null;
  const state = letter.approval !== null && decision === null ? 'unapproved' : 'queued';
  return [letter.seq, state, actor, MAIN_QUEUE, letter.order_key === null ? 0 : BEHIND, 0, null, null, decision];
}

/** For changes to what routing reads, made from outside it. */
export function changeInTurn<T>(database: Database, body: (sql: Writer) => Promise<T>): Promise<T> {
  return database.turn((_sql, commit) =>
    commit((sql) => {
      sql.announce({ topic: 'routing' });
      sql.announce({ topic: 'wakes' });
      return body(sql);
    }),
  );
}

/** Ends or holds open outcomes without a wake, and takes those that were waiting out of their groups. */
export async function closeOutcomes(
  sql: Writer,
  rows: readonly OutcomeKey[],
  state: 'discarded' | 'drained' | 'held',
  reason: Reason,
): Promise<void> {
  for (const [route, own] of groupBy(rows, (row) => row.route)) {
    const text = 'UPDATE outcomes SET state = ?, reason = ? WHERE event IN ? AND route = ?';
    await sql.run(
      text,
      state,
      encodeReason(reason),
      own.map(({ event }) => event),
      route,
    );
  }
  const left = groupBy(
    rows.filter(({ key }) => key !== null),
    ({ route, key }) => groupId({ route, key: key ?? '' }),
  );
  for (const [id, { length }] of left) {
    await sql.run(
      `UPDATE wake_groups SET waiting = waiting - ?, due_at = 0, first_at = coalesce((
         SELECT at FROM outcomes WHERE state = 'waiting' AND route = wake_groups.route AND key = wake_groups.key
         ORDER BY event LIMIT 1), first_at)
       WHERE id = ?`,
      length,
      id,
    );
  }
  await setTimers(sql, distinct(rows.map(({ route }) => route)));
}
