import { withinBytes } from '../base/collections';
import { parseOwnJson } from '../base/json';
import { LIMITS } from '../base/limits';
import type { OrgEvent } from '../graph/event';
import type { Reason } from '../graph/reason';
import type { Uid } from '../graph/revision';
import { groupId } from '../graph/turn';
import type { Database } from './database';
import { changeInTurn, closeOutcomes, type OutcomeKey } from './operator';
import { VIEW_BODY } from './wakes';

export interface InboxItem {
  seq: number;
  route: Uid;
  event: OrgEvent;
}

/** An inbox is the waiting events with one key, over all the routes that have `inbox: true`. */
export class Inboxes {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  list(routes: readonly Uid[]): Promise<{ key: string; pending: number }[]> {
    const text = `SELECT key, sum(waiting) AS pending FROM wake_groups
      WHERE route IN ? AND waiting > 0 AND key <> '' GROUP BY key ORDER BY key`;
    return this.#database.all(text, routes);
  }

  /** How many events each of `routes` has in the inbox, for those that have any. */
  async waitingByRoute(routes: readonly Uid[], key: string): Promise<Map<Uid, number>> {
    const rows = await this.#database.all<{ route: Uid; waiting: number }>(
      'SELECT route, waiting FROM wake_groups WHERE id IN ? AND waiting > 0',
      routes.map((route) => groupId({ route, key })),
    );
    return new Map(rows.map(({ route, waiting }) => [route, waiting]));
  }

  /** Oldest first. They stay in the inbox until they are acknowledged. */
  async read(routes: readonly Uid[], key: string, limit: number): Promise<InboxItem[]> {
    const sql = this.#database;
    const waiting = "FROM outcomes WHERE state = 'waiting' AND route IN ? AND key = ?";
    const oldest = await sql.all<{ event: number; bytes: number }>(
      `SELECT event, bytes ${waiting} ORDER BY event + 0 LIMIT ?`,
      routes,
      key,
      limit,
    );
    const rows = await sql.all<{ event: number; route: Uid; body: string }>(
      `SELECT event, route, ${VIEW_BODY} AS body ${waiting} AND event IN ? ORDER BY event LIMIT ?`,
      routes,
      key,
      withinBytes(oldest, LIMITS.wakeBytes).map(({ event }) => event),
      limit,
    );
    return rows.map(({ event, route, body }) => ({ seq: event, route, event: parseOwnJson(body) }));
  }

  /** Whatever stays behind is announced to the actor again. Returns what it took out. */
  acknowledge(key: string, items: readonly Omit<InboxItem, 'event'>[]): Promise<OutcomeKey[]> {
    return this.#takeOut(key, items, 'drained', { code: 'drained' });
  }

  hold(key: string, items: readonly InboxItem[]): Promise<OutcomeKey[]> {
    return this.#takeOut(key, items, 'held', { code: 'unapproved_in_inbox' });
  }

  #takeOut(
    key: string,
    items: readonly Omit<InboxItem, 'event'>[],
    state: 'drained' | 'held',
    reason: Reason,
  ): Promise<OutcomeKey[]> {
    return changeInTurn(this.#database, async (sql) => {
      const rows = await sql.all<OutcomeKey>(
        "SELECT event, route, key FROM outcomes WHERE event IN ? AND key = ? AND state = 'waiting'",
        items.map(({ seq }) => seq),
        key,
      );
      const read = new Set(items.map(({ seq, route }) => `${seq} ${route}`));
      const taken = rows.filter(({ event, route }) => read.has(`${event} ${route}`));
      await closeOutcomes(sql, taken, state, reason);
      await sql.run(
        'UPDATE wake_groups SET woke_at = NULL WHERE id IN ?',
        taken.map(({ route }) => groupId({ route, key })),
      );
      return taken;
    });
  }
}
