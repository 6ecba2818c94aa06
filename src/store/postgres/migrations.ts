import { UserError } from '../../base/errors';
import { MIGRATIONS as TABLES } from '../sqlite/migrations';
import type { ColumnType, ColumnTypes } from './dialect';
import { LEASE_LOST, LOCKS } from './locks';
import type { Session } from './session';

/** By format: what PostgreSQL needs besides the tables that both databases have. A released one never changes. */
const ADDITIONS: readonly string[] = [
  `
DROP TABLE sequences;
CREATE SEQUENCE events_numbers;
CREATE SEQUENCE wakes_numbers;
CREATE SEQUENCE views_numbers;
-- SQLite ends every index with the row's key by itself.
DROP INDEX events_by_source;
CREATE INDEX events_by_source ON events (source, seq);
-- The queues are read from the end where their finished rows pile up.
ALTER TABLE unrouted SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = off);
ALTER TABLE wakes SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 20000, fillfactor = 90);

CREATE TABLE members (
  id TEXT PRIMARY KEY, seat TEXT NOT NULL, expires_at timestamptz NOT NULL, working boolean NOT NULL, record TEXT NOT NULL
);
CREATE TABLE leases (task TEXT PRIMARY KEY, member TEXT NOT NULL);
CREATE UNLOGGED TABLE requests (
  id TEXT NOT NULL, member TEXT NOT NULL, asker TEXT NOT NULL, question TEXT NOT NULL,
  taken boolean NOT NULL DEFAULT false, answer TEXT, PRIMARY KEY (id, member)
);
-- The row lock keeps the lease from being taken away until the transaction ends.
CREATE FUNCTION fence(wanted text, holder text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM FROM leases WHERE task = wanted AND member = holder FOR KEY SHARE;
  IF NOT FOUND THEN RAISE 'Another daemon has taken over "%"', wanted USING ERRCODE = '${LEASE_LOST}'; END IF;
END $$`,
  'ALTER TABLE members RENAME COLUMN seat TO location',
];

/** Brings the schema to the current format, all at once or not at all. Of nodes that start together, one does it. */
export async function migrate(sql: Session, where: string): Promise<ColumnTypes> {
  sql.send(`SELECT pg_advisory_xact_lock(${LOCKS.migration})`);
  const [{ encoding, present, ours }] = (await sql.all(`SELECT current_setting('server_encoding') AS encoding,
    EXISTS (SELECT FROM pg_namespace WHERE nspname = 'orgloop') AS present,
    EXISTS (SELECT FROM pg_tables WHERE schemaname = 'orgloop' AND tablename = 'formats') AS ours`)) as [
    { encoding: string; present: boolean; ours: boolean },
  ];
  if (encoding !== 'UTF8') {
    throw new UserError(
      'bad-store',
      `${where} has the encoding ${encoding}`,
      "Create the database with ENCODING 'UTF8'.",
    );
  }
  // Tested first, since IF NOT EXISTS asks for the right to create even where there is nothing to create.
  if (!present) await sql.script('CREATE SCHEMA orgloop');
  if (!ours) await sql.script('CREATE TABLE formats (format bigint PRIMARY KEY)');
  const format =
    (await sql.all<{ format: number | null }>('SELECT max(format) AS format FROM formats'))[0]?.format ?? 0;
  if (format > TABLES.length) {
    throw new UserError(
      'newer-store',
      `${where} has format ${format}, and this version of orgloop reads up to ${TABLES.length}`,
      'Upgrade orgloop. The database has not been changed.',
    );
  }
  for (let next = format; next < TABLES.length; next++) {
    await sql.script(inPostgres(`${TABLES[next]}; ${ADDITIONS[next] ?? ''}; INSERT INTO formats VALUES (${next + 1})`));
  }
  const columns = await sql.all<{ name: string; type: ColumnType }>(`
    SELECT relname || '.' || attname AS name, format_type(atttypid, NULL) AS type
    FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
    WHERE relnamespace = 'orgloop'::regnamespace AND relkind = 'r' AND attnum > 0`);
  return new Map(columns.map(({ name, type }) => [name, type]));
}

/** Keys compare byte by byte, as in SQLite: ranges of them are how a node's memory is found. */
function inPostgres(definitions: string): string {
  return definitions
    .replace(/\bINTEGER\b/g, 'bigint')
    .replace(/\bTEXT\b/g, 'text COLLATE "C"')
    .replaceAll(' WITHOUT ROWID', '');
}
