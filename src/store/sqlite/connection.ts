import { existsSync, writeFileSync } from 'node:fs';
import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite';
import { obtain } from '../../base/collections';
import { messageOf, UserError } from '../../base/errors';
import { type Bulk, conflictClause, type Parameter, type Value } from '../database';
import { MIGRATIONS } from './migrations';
import { openFile } from './open';

/** One SQLite file, with its statements prepared once. */
export class Connection {
  readonly native: DatabaseSyncInstance;
  readonly #statements = new Map<string | Bulk, StatementSyncInstance>();

  /** Brings the file to the current format. One that is damaged or newer is refused before anything is written. */
  constructor(path: string, { readOnly = false } = {}) {
    // SQLite would make it readable by all, and gives its journal the same mode.
    if (!readOnly && !existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
    this.native = openFile(path, { timeout: 5000, readOnly });
    if (readOnly) return;
    try {
      const format = this.#inspect(path);
      // The first only takes effect on a new file; it is what lets retention give space back.
      if (format === 0) this.native.exec('PRAGMA auto_vacuum = INCREMENTAL');
      this.native.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
        PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432`);
      for (const [index, migration] of MIGRATIONS.entries()) {
        if (index >= format)
          this.native.exec(`BEGIN IMMEDIATE; ${migration}; PRAGMA user_version = ${index + 1}; COMMIT`);
      }
    } catch (error) {
      this.native.close();
      throw error;
    }
  }

  all<Row>(text: string, parameters: Parameter[]): Row[] {
    return this.#prepare(text).all(...parameters.map(bindable)) as Row[];
  }

  run(text: string, parameters: Parameter[] = []): number {
    return Number(this.#prepare(text).run(...parameters.map(bindable)).changes);
  }

  bulk(shape: Bulk, rows: readonly Value[][]): void {
    const statement = obtain(this.#statements, shape, () => this.native.prepare(bulkStatement(shape)));
    for (const row of rows) statement.run(...row);
  }

  #prepare(text: string): StatementSyncInstance {
    return obtain(this.#statements, text, () =>
      this.native.prepare(
        text.replaceAll('IN ?', 'IN (SELECT value FROM json_each(?))').replaceAll('TEXTS(?)', 'json_each(?)'),
      ),
    );
  }

  #inspect(path: string): number {
    let format: number;
    let tables: number;
    try {
      [{ format, tables }] = this.all<{ format: number; tables: number }>(
        'SELECT user_version AS format, (SELECT count(*) FROM sqlite_schema) AS tables FROM pragma_user_version',
        [],
      ) as [{ format: number; tables: number }];
    } catch (error) {
      throw damaged(path, messageOf(error));
    }
    if (format === 0 && tables > 0) throw damaged(path, 'it belongs to another program');
    if (format <= MIGRATIONS.length) return format;
    throw new UserError(
      'newer-store',
      `${path} has format ${format}, and this version of orgloop reads up to ${MIGRATIONS.length}`,
      'Upgrade orgloop. The file has not been changed.',
    );
  }
}

export function damaged(path: string, why: string): UserError {
  return new UserError(
    'damaged-store',
    `Cannot use the database ${path}: ${why}`,
    'The file has not been changed. Bring back a backup with "orgloop state restore FILE".',
  );
}

function bindable(parameter: Parameter): Value {
  return Array.isArray(parameter) ? JSON.stringify(parameter) : (parameter as Value);
}

function bulkStatement(shape: Bulk): string {
  const { table, columns, keyLength } = shape;
  if (shape.mode !== 'update') {
    return `INSERT INTO ${table} (${columns.join(', ')}) VALUES (${columns.map(() => '?').join(', ')}) ${conflictClause(shape)}`;
  }
  const pairs = columns.map((column, index) => `${column} = ?${index + 1}`);
  return `UPDATE ${table} SET ${pairs.slice(keyLength).join(', ')} WHERE ${pairs.slice(0, keyLength).join(' AND ')}`;
}
