// A backup is one SQLite file, whichever database it came from or goes to.

import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { systemClock } from '../base/clock';
import { messageOf, UserError } from '../base/errors';
import type { AuditEntry } from '../graph/audit';
import type { Settings } from '../graph/specs';
import { saveEntry } from './audit';
import { carryOver, fingerprintKeyOf, isOwnTrail, keepEntries } from './carry-over';
import type { Reader } from './database';
import type { StoreLocation } from './location';
import { PostgresDatabase } from './postgres/database';
import { SqliteDatabase } from './sqlite/database';
import { UnusableFile } from './sqlite/errors';
import { copyFile, findDamage, publish } from './sqlite/files';
import { StagedBackup } from './staged-backup';
import { refuseIfMoved } from './store';
import { copyFromPostgres, copyToPostgres } from './transfer';

export interface Contents {
  serial: number;
  environment?: string;
  events: number;
  /** Unrouted and waiting events, queued wakes, and held events and dead letters. */
  unfinished: number;
  /** Secrets written in the YAML, which only the state folder's `literals.key` opens. */
  literals: number;
  tokens: number;
}

export async function writeBackup({ path, url }: StoreLocation, file: string): Promise<Contents> {
  return withDraft(file, async (draft) => {
    if (url === undefined) copyFile(path, draft);
    const contents = await withSqlite(draft, async (copy) => {
      if (url !== undefined) await withPostgres(url, (database) => copyFromPostgres(database, copy));
      await finish(copy);
      return contentsOf(copy);
    });
    publish(draft, file);
    return contents;
  });
}

/**
 * Checks a backup, asks `approve`, and then replaces what PostgreSQL holds, or leaves it as a `StagedBackup`.
 * It gets a new lineage: its serials will be used again, and plans saved for the history that it undoes must be stale.
 * `approve` gives the restore's own audit entry, and `earlier` are entries that the backup may lack.
 * `ownKey` is the state folder's fingerprint key, and `isKnown` says that revocations since the backup are known here.
 */
export function restoreBackup(
  { path, url }: StoreLocation,
  file: string,
  earlier: () => AuditEntry[],
  ownKey: string | undefined,
  approve: (contents: Contents) => Promise<AuditEntry>,
): Promise<{ contents: Contents; isKnown: boolean; staged?: StagedBackup }> {
  const unusable = (why: string): UserError =>
    new UserError('bad-backup', `${file} is not a usable backup: ${why}`, 'Nothing was changed.');
  const damage = findDamage(file);
  if (damage !== undefined) throw unusable(damage);
  const staged = new StagedBackup(path);
  return withDraft(staged.path, async (draft) => {
    copyFile(file, draft);
    let isKnown = false;
    const contents = await withSqlite(draft, async (copy) => {
      const found = await contentsOf(copy);
      if (found.serial === 0) throw unusable('it holds no revision');
      const entry = await approve(found);
      const key = await fingerprintKeyOf(copy);
      const entries = earlier();
      isKnown = key === ownKey || (await isOwnTrail(copy, entries));
      await copy.transaction(async (sql) => {
        await sql.run("UPDATE meta SET value = ? WHERE name = 'lineage'", randomUUID());
        await keepEntries(sql, entries);
        await saveEntry(sql, entry, false);
      });
      await finish(copy);
      const check = async (sql: Reader): Promise<void> => {
        await refuseLiveNodes(sql);
        isKnown ||= key === (await fingerprintKeyOf(sql));
        await carryOver(sql, copy);
      };
      if (url !== undefined) await withPostgres(url, (database) => copyToPostgres(copy, database, check));
      return found;
    }).catch((error: unknown) => {
      throw error instanceof UnusableFile ? unusable(error.problem) : error;
    });
    if (url !== undefined) return { contents, isKnown };
    publish(draft, staged.path);
    return { contents, isKnown, staged };
  });
}

/** Call it with the state folder's lock held. The file stays, marked so that no daemon delivers its queue again. */
export function moveToPostgres(path: string, url: string, entry: AuditEntry): Promise<Contents & { to: string }> {
  return withSqlite(path, (from) =>
    withPostgres(url, async (to) => {
      const isEmpty = async (sql: Reader): Promise<boolean> =>
        (await sql.all('SELECT serial FROM revisions LIMIT 1')).length === 0;
      const marks = await from.all("SELECT 1 FROM meta WHERE name = 'moved_to' AND value = ?", to.name);
      const wasCutShort = marks.length > 0 && (await isEmpty(to));
      if (!wasCutShort) await refuseIfMoved(from, path);
      const check = async (sql: Reader): Promise<void> => {
        await refuseLiveNodes(sql);
        if (await isEmpty(sql)) return;
        throw new UserError(
          'store-in-use',
          `${to.name} already holds a project`,
          'Nothing was changed. Name an empty database.',
        );
      };
      // The mark comes first: a crash between the two must not leave two stores that would deliver the queue.
      await copyToPostgres(from, to, check, async (sql) => {
        await saveEntry(sql, { ...entry, details: { to: to.name } }, false);
        await from.transaction((sql) => sql.run("INSERT OR REPLACE INTO meta VALUES ('moved_to', ?)", to.name));
      });
      return { ...(await contentsOf(from)), to: to.name };
    }),
  );
}

async function refuseLiveNodes(sql: Reader): Promise<void> {
  const rows = await sql.all<{ record: string }>('SELECT record FROM members WHERE expires_at > now()');
  if (rows.length === 0) return;
  throw new UserError(
    'nodes-running',
    `Nodes are running on that database: ${rows.map(({ record }) => JSON.parse(record).id).join(', ')}`,
    'Nothing was changed. Stop them all first.',
  );
}

/** Leaves a copy as one file, which can be renamed, and read where nothing can be written. */
async function finish(copy: SqliteDatabase): Promise<void> {
  await copy.transaction((sql) => sql.run("DELETE FROM meta WHERE name = 'moved_to'"));
  await copy.all('PRAGMA journal_mode = DELETE');
}

async function contentsOf(sql: Reader): Promise<Contents> {
  const count = (rows: string): string => `(SELECT count(*) FROM ${rows})`;
  const open = [
    'unrouted',
    ...['queued', 'dead'].map((state) => `wakes WHERE state = '${state}'`),
    ...['pending', 'held', 'waiting'].map((state) => `outcomes WHERE state = '${state}'`),
  ];
  const [row] = await sql.all<Contents>(`SELECT coalesce((SELECT max(serial) FROM revisions), 0) AS serial,
    ${count('events')} AS events, ${open.map(count).join(' + ')} AS unfinished, ${count('literals')} AS literals,
    ${count('tokens')} AS tokens`);
  const [latest] = await sql.all<{ settings: string }>('SELECT settings FROM revisions ORDER BY serial DESC LIMIT 1');
  const { environment } = JSON.parse(latest?.settings ?? '{}') as Settings;
  return { ...(row as Contents), environment };
}

/** A private file beside `path`, which is gone afterwards unless `use` has published it. */
async function withDraft<T>(path: string, use: (draft: string) => Promise<T>): Promise<T> {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, '', { mode: 0o600 });
    return await use(draft);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError('copy-failed', `Cannot copy the store: ${messageOf(error)}`, 'Nothing was changed.');
  } finally {
    for (const suffix of ['', '-wal', '-shm']) rmSync(draft + suffix, { force: true });
  }
}

async function withSqlite<T>(path: string, use: (database: SqliteDatabase) => Promise<T>): Promise<T> {
  const database = new SqliteDatabase(path, systemClock);
  return use(database).finally(() => database.close());
}

async function withPostgres<T>(url: string, use: (database: PostgresDatabase) => Promise<T>): Promise<T> {
  const database = await PostgresDatabase.open(url);
  return use(database).finally(() => database.close());
}
