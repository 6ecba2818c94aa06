// Copies a whole store from one kind of database to the other.
import { withinBytes } from '../base/collections';
import { LIMITS } from '../base/limits';
import { type Bulk, bulk, type Reader, type Value, type Writer } from './database';
import type { PostgresDatabase } from './postgres/database';
import type { SqliteDatabase } from './sqlite/database';

interface Table {
  shape: Bulk;
  /** An expression for the size of a row. */
  size: string;
}

const PAGE_ROWS = 2000;
const SEQUENCE_NAMES = ['events', 'wakes', 'views'];
const SEQUENCES = bulk('update', 'sequences', 'name, latest');

/**
 * Replaces all that `to` holds, in one transaction. `check` runs once nobody else can write, and may refuse.
 * `beforeCommit` runs once all has been copied.
 */
export async function copyToPostgres(
  from: SqliteDatabase,
  to: PostgresDatabase,
  check: (sql: Reader) => Promise<void>,
  beforeCommit?: (sql: Writer) => Promise<unknown>,
): Promise<void> {
  const tables = await tablesOf(from);
  await to.transaction(async (sql) => {
    const names = tables.map(({ shape }) => shape.table).join(', ');
    await check(sql);
    await sql.run(`LOCK ${names}, members`);
    await check(sql);
    await sql.run(`TRUNCATE ${names}, members, leases`);
    for (const table of tables) {
      for await (const rows of pagesOf(from, table)) {
        await sql.bulk(table.shape, rows);
        // Keeps the reading from running ahead of the writing.
        await sql.all('SELECT 1');
      }
    }
    for (const { name, latest } of await from.all<{ name: string; latest: number }>('SELECT * FROM sequences'))
      await sql.all(`SELECT setval('${name}_numbers', greatest(last_value, ?)) FROM ${name}_numbers`, latest);
    await sql.run(`ANALYZE ${names}`);
    await beforeCommit?.(sql);
  });
}

/** Fills the new database `to` with `from` as it is at one moment, while its daemons go on. */
export async function copyFromPostgres(from: PostgresDatabase, to: SqliteDatabase): Promise<void> {
  const tables = await tablesOf(to);
  await from.snapshot(async (sql) => {
    for (const table of tables) {
      for await (const rows of pagesOf(sql, table)) await to.transaction((own) => own.bulk(table.shape, rows));
    }
    for (const name of SEQUENCE_NAMES) {
      const [row] = await sql.all<{ last_value: number }>(`SELECT last_value FROM ${name}_numbers`);
      await to.transaction((own) => own.bulk(SEQUENCES, [[name, row?.last_value ?? 0]]));
    }
  });
}

/** Read from the schema, so that a table that is added later cannot be forgotten here. */
async function tablesOf(database: SqliteDatabase): Promise<Table[]> {
  const text =
    "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'sequences' AND name NOT LIKE 'sqlite%'";
  const tables: Table[] = [];
  for (const { name } of await database.all<{ name: string }>(text)) {
    const columns = await database.all<{ name: string; type: string; pk: number }>(
      'SELECT name, type, pk FROM pragma_table_info(?) ORDER BY pk = 0, pk, cid',
      name,
    );
    // A backup is outside input, and these names go into statements.
    const odd = [{ name }, ...columns].find((each) => !/^[a-z_]+$/.test(each.name));
    if (odd) throw new Error(`"${odd.name}" is not one of the store's tables or columns`);
    const sizes = columns.flatMap((each) => (each.type === 'TEXT' ? `coalesce(octet_length(${each.name}), 0)` : []));
    const names = columns.map((each) => each.name).join();
    const keyLength = columns.filter(({ pk }) => pk > 0).length;
    tables.push({ shape: bulk('insert', name, names, keyLength), size: ['0', ...sizes].join(' + ') });
  }
  return tables;
}

/** In the order of their keys, and bounded in bytes too, since one event may have 25 MB. */
async function* pagesOf(sql: Reader, { shape: { table, columns, keyLength }, size }: Table): AsyncGenerator<Value[][]> {
  const keys = columns.slice(0, keyLength);
  for (let after: Value[] = []; ; ) {
    const where = after.length === 0 ? '' : `WHERE (${keys}) > (${keys.map(() => '?')})`;
    const rest = `FROM ${table} ${where} ORDER BY ${keys} LIMIT ?`;
    const sizes = await sql.all<{ bytes: number }>(`SELECT ${size} AS bytes ${rest}`, ...after, PAGE_ROWS);
    if (sizes.length === 0) return;
    const count = withinBytes(sizes, LIMITS.wakeBytes).length;
    const found = await sql.all<Record<string, Value>>(`SELECT ${columns} ${rest}`, ...after, count);
    const rows = found.map((row) => columns.map((column) => row[column] ?? null));
    yield rows;
    after = (rows.at(-1) as Value[]).slice(0, keyLength);
  }
}
