import { parseOwnJson, stringifyJson } from '../base/json';
import type { AuditEntry } from '../graph/audit';
import { type Database, Where, type Writer } from './database';
import type { AuditQuery } from './queries';

/** The audit trail. Nothing prunes it. */
export class AuditEntries {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Newest first. */
  async list({ since, limit }: AuditQuery): Promise<AuditEntry[]> {
    const where = new Where().and('at >= ?', since);
    const text = `SELECT entry FROM audit WHERE ${where} ORDER BY at DESC, place DESC LIMIT ?`;
    return (await this.#database.all<EntryRow>(text, ...where.parameters, limit)).map(entryOf);
  }

  /** Adds the entry, or replaces the one with its id. */
  async save(entry: AuditEntry, isLogged: boolean): Promise<void> {
    await this.#database.transaction((sql) => saveEntry(sql, entry, isLogged));
  }

  async remove(id: string): Promise<void> {
    await this.#database.transaction((sql) => sql.run('DELETE FROM audit WHERE id = ?', id));
  }

  /** The entries that were made while there was no logger to tell. Each is given out once, to one daemon. */
  async takeUnlogged(): Promise<AuditEntry[]> {
    if ((await this.#database.all('SELECT id FROM audit WHERE logged = 0 LIMIT 1')).length === 0) return [];
    const text = 'UPDATE audit SET logged = 1 WHERE logged = 0 RETURNING entry';
    const rows = await this.#database.transaction((sql) => sql.all<EntryRow>(text));
    return rows.map(entryOf).sort((a, b) => a.at - b.at);
  }
}

export interface EntryRow {
  entry: string;
}

export function entryOf({ entry }: EntryRow): AuditEntry {
  return parseOwnJson(entry);
}

export async function saveEntry(sql: Writer, entry: AuditEntry, isLogged: boolean): Promise<void> {
  await sql.run(
    `INSERT INTO audit (id, at, place, logged, entry)
     VALUES (?, ?, (SELECT coalesce(max(place), 0) + 1 FROM audit WHERE at = ?), ?, ?)
     ON CONFLICT (id) DO UPDATE SET entry = excluded.entry, logged = excluded.logged`,
    entry.id,
    entry.at,
    entry.at,
    Number(isLogged),
    stringifyJson(entry),
  );
}
