import { existsSync, writeFileSync } from 'node:fs';
import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite';
import { obtain } from '../../base/collections';
import { messageOf } from '../../base/errors';
import { type Bulk, conflictClause, type Parameter, type Value } from '../database';
import { damaged, tooNew } from './errors';
import { MIGRATIONS } from './migrations';
import { openFile } from './open';

/** Several rows in one statement cost 40% less each. */
const ROWS_IN_A_STATEMENT = [16, 4, 1];
/** A statement keeps a copy of what it was last given, so these go one at a time. */
const isLarge = (value: Value): boolean => typeof value === 'string' && value.length > 16_384;

interface Prepared {
  statement: StatementSyncInstance;
  columns: string[];
}

/** One SQLite file, with its statements prepared once. */
export class Connection {
  readonly native: DatabaseSyncInstance;
  readonly #statements = new Map<string, Prepared>();
  /** By the number of rows that each writes. */
  readonly #bulkStatements = new Map<Bulk, StatementSyncInstance[]>();

  /** Brings the file to the current format. One that is damaged or newer is refused before anything is written. */
  constructor(path: string, { readOnly = false } = {}) {
    // SQLite would make it readable by all, and gives its journal the same mode.
    if (!readOnly && !existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
    this.native = openFile(path, { timeout: 5000, readOnly });
    if (readOnly) return;
    try {
      const format = this.#inspect(path);
      // `auto_vacuum` can only be set on a new file. It is what lets retention give space back.
      if (format === 0) this.native.exec('PRAGMA auto_vacuum = INCREMENTAL');
      this.native.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
        PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432;
        PRAGMA temp_store = MEMORY`);
      if (format < MIGRATIONS.length) this.#migrate(path);
    } catch (error) {
      this.native.close();
      throw error;
    }
  }

  all<Row>(text: string, parameters: Parameter[]): Row[] {
    const { statement, columns } = this.#prepare(text);
    return (statement.all(...parameters.map(bindable)) as Value[][]).map((values) => {
      const row: Record<string, unknown> = {};
      for (let index = 0; index < columns.length; index++) row[columns[index] as string] = values[index];
      return row as Row;
    });
  }

  run(text: string, parameters: Parameter[] = []): number {
    return Number(this.#prepare(text).statement.run(...parameters.map(bindable)).changes);
  }

  bulk(shape: Bulk, rows: readonly Value[][]): void {
    const inOne = shape.mode === 'update' || rows.some((row) => row.some(isLarge)) ? [1] : ROWS_IN_A_STATEMENT;
    const statements = obtain(this.#bulkStatements, shape, () => []);
    let next = 0;
    for (const count of inOne) {
      for (; next + count <= rows.length; next += count) {
        statements[count] ??= this.native.prepare(bulkStatement(shape, count));
        statements[count].run(...([] as Value[]).concat(...rows.slice(next, next + count)));
      }
    }
  }

  #prepare(text: string): Prepared {
    return obtain(this.#statements, text, () => {
      const statement = this.native.prepare(translate(text));
      // The driver's own objects take 60% longer to make.
      statement.setReturnArrays(true);
      return { statement, columns: statement.columns().map(({ name }) => name) };
    });
  }

  #migrate(path: string): void {
    this.native.exec('BEGIN IMMEDIATE');
    // The format is read again under the lock, since another process may have migrated the file meanwhile.
    const format = this.#inspect(path);
    for (const migration of MIGRATIONS.slice(format)) this.native.exec(migration);
    this.native.exec(`PRAGMA user_version = ${MIGRATIONS.length}; COMMIT`);
    // The digests that format 1 kept of secrets would linger in the file's unused space.
    if (format === 1 && this.all('SELECT 1 FROM literals LIMIT 1', []).length > 0)
      this.native.exec('PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY; PRAGMA wal_checkpoint(TRUNCATE)');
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
    throw tooNew(path, format, MIGRATIONS.length);
  }
}

function bindable(parameter: Parameter): Value {
  return Array.isArray(parameter) ? JSON.stringify(parameter) : (parameter as Value);
}

function translate(text: string): string {
  const lists = text.replaceAll('IN ?', 'IN (SELECT value FROM json_each(?))').replaceAll('TEXTS(?)', 'json_each(?)');
  // With a bare parameter as its limit, a statement is planned anew every time that it runs.
  return lists.replaceAll('LIMIT ?', 'LIMIT +?');
}

function bulkStatement(shape: Bulk, rows: number): string {
  const { table, columns, keyLength } = shape;
  if (shape.mode !== 'update') {
    const values = Array(rows).fill(`(${columns.map(() => '?')})`);
    // An error rolls the whole transaction back, so OR FAIL spares SQLite a journal for undoing just the statement.
    return `INSERT OR FAIL INTO ${table} (${columns}) VALUES ${values} ${conflictClause(shape)}`;
  }
  const pairs = columns.map((column, index) => `${column} = ?${index + 1}`);
  return `UPDATE ${table} SET ${pairs.slice(keyLength).join(', ')} WHERE ${pairs.slice(0, keyLength).join(' AND ')}`;
}
