// The store's part of `wake.until`: it cancels a key's waiting work, and keeps a note of what its actor must still do.
import type { Uid } from '../graph/revision';
import { type EndedKey, groupId } from '../graph/turn';
import { bulk, type Database, type Writer } from './database';
import { encodeReason } from './reasons';

export type EndedKeyNote = Omit<EndedKey, 'at'>;

const NOTES = bulk('keep', 'ended_keys', 'event, route, actor, key, reason', 2);

export class EndedKeys {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async of(actor: Uid): Promise<EndedKeyNote[]> {
    const text = 'SELECT event AS seq, route, actor, key, reason FROM ended_keys WHERE actor = ? ORDER BY event';
    const rows = await this.#database.all<Omit<EndedKeyNote, 'reason'> & { reason: string }>(text, actor);
    return rows.map((row) => ({ ...row, reason: JSON.parse(row.reason) }));
  }

  async remove({ seq, route }: EndedKeyNote): Promise<void> {
    await this.#database.transaction((sql) =>
      sql.run('DELETE FROM ended_keys WHERE event = ? AND route = ?', seq, route),
    );
  }
}

/** Dead letters stay, since they are for an operator to look at. */
export async function endKeys(sql: Writer, keys: readonly EndedKey[]): Promise<void> {
  if (keys.length === 0) return;
  await sql.lockKeyOrder();
  for (const ended of keys) {
    const { route, key, at } = ended;
    const reason = encodeReason(ended.reason);
    const discard = "UPDATE wakes SET state = 'discarded', finished_at = ?, reason = ? WHERE order_key = ?";
    await sql.run(`${discard} AND order_key IS NOT NULL AND state = 'queued'`, at, reason, groupId(ended));
    const unapproved = "approval IS NOT NULL AND state = 'unapproved' AND route = ?";
    await sql.run(`${discard} AND ${unapproved}`, at, reason, groupId(ended), route);
    const waiting =
      "UPDATE outcomes SET state = 'discarded', reason = ? WHERE state = 'waiting' AND route = ? AND key = ?";
    await sql.run(waiting, reason, route, key);
  }
  await sql.bulk(
    NOTES,
    keys.map(({ seq, route, actor, key, reason }) => [seq, route, actor, key, JSON.stringify(reason)]),
  );
  sql.announce({ topic: 'wakes' });
}
