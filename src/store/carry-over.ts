// A restore takes the store back in time, except for the audit trail and the tokens, which stay as they are now.
import type { AuditEntry } from '../graph/audit';
import { type EntryRow, entryOf, saveEntry } from './audit';
import { bulk, type Database, type Reader, type Value, type Writer } from './database';

const TOKENS = bulk('replace', 'tokens', 'name, role, hash, scope, created_at, expires_at, last_used_at');

/** Copies into `backup` what it must keep of the store that it is about to replace. Doing it twice does no harm. */
export async function carryOver(present: Reader, backup: Database): Promise<void> {
  const entries = await present.all<EntryRow & { logged: number }>(
    'SELECT entry, logged FROM audit ORDER BY at, place',
  );
  const tokens = await present.all<Record<string, Value>>('SELECT * FROM tokens');
  // Format 1 did not audit revocations. In the backup's own store, a token that is gone has been revoked.
  const isOwnStore = (await fingerprintKeyOf(present)) === (await fingerprintKeyOf(backup));
  await backup.transaction(async (sql) => {
    for (const row of entries) await keepEntry(sql, entryOf(row), row.logged === 1);
    if (isOwnStore) await sql.run('DELETE FROM tokens');
    await sql.bulk(
      TOKENS,
      tokens.map((token) => TOKENS.columns.map((column) => token[column] ?? null)),
    );
    await removeRevokedTokens(sql);
  });
}

/** Whether `entries` are of the backup's own audit trail, and so hold the revocations of its tokens. */
export async function isOwnTrail(backup: Reader, entries: readonly AuditEntry[]): Promise<boolean> {
  const ids = new Set(entries.map(({ id }) => id));
  return (await backup.all<{ id: string }>('SELECT id FROM audit')).some(({ id }) => ids.has(id));
}

/** Adds entries that the loggers have had already. */
export async function keepEntries(sql: Writer, entries: readonly AuditEntry[]): Promise<void> {
  for (const entry of entries) await keepEntry(sql, entry, true);
  await removeRevokedTokens(sql);
}

/** A backup may have caught a call halfway, so an entry that is complete replaces one that is not. */
async function keepEntry(sql: Writer, entry: AuditEntry, isLogged: boolean): Promise<void> {
  const [known] = await sql.all<EntryRow>('SELECT entry FROM audit WHERE id = ?', entry.id);
  if (!known || entryOf(known).unfinished) await saveEntry(sql, entry, isLogged);
}

async function removeRevokedTokens(sql: Writer): Promise<void> {
  const entries = (await sql.all<EntryRow>('SELECT entry FROM audit')).map(entryOf);
  for (const { action, details } of entries) {
    if (action !== 'token.revoke' || details.created === undefined) continue;
    const createdAt = Date.parse(String(details.created));
    await sql.run('DELETE FROM tokens WHERE name = ? AND created_at = ?', String(details.name), createdAt);
  }
}

/** It is made once for a store and, unlike the lineage, stays the same through restores. */
export async function fingerprintKeyOf(sql: Reader): Promise<string | undefined> {
  return (await sql.all<{ value: string }>("SELECT value FROM meta WHERE name = 'fingerprint_key'"))[0]?.value;
}
