import type { Database } from './database';

/** Rows per transaction: few enough that a request never waits long behind one. */
const PART = 500;
/** Runs per transaction, since each may have a long transcript. */
const RUNS_PART = 20;
/** What a run cost is kept for this long whatever the retention, since `spend` counts it. */
const COSTS_KEPT_MS = 92 * 86_400_000;

/**
 * Deletes finished work from before `cutoff`, a part per step, and gives the space back.
 * An event stays as long as it is unrouted, pending, held or waiting, or one of its wakes is kept.
 */
export async function* prune(database: Database, cutoff: number, now: number): AsyncGenerator<void> {
  for await (const [first, last] of olderParts(database, 'wakes', 'created_at', cutoff)) {
    await database.transaction(async (sql) => {
      const finished =
        "SELECT seq FROM wakes WHERE seq BETWEEN ? AND ? AND state NOT IN ('unapproved', 'queued', 'dead') AND finished_at < ?";
      await sql.run(`DELETE FROM failures WHERE wake IN (${finished})`, first, last, cutoff);
      await sql.run(`DELETE FROM wakes WHERE seq IN (${finished})`, first, last, cutoff);
    });
    yield;
  }

  yield* pruneRuns(database, cutoff, now);

  for await (const [first, last] of olderParts(database, 'events', 'at', cutoff)) {
    await database.transaction(async (sql) => {
      const rows = await sql.all<{ seq: number }>(
        `SELECT seq FROM events WHERE seq BETWEEN ? AND ? AND at + 0 < ?
         AND NOT EXISTS (SELECT 1 FROM unrouted WHERE unrouted.seq = events.seq)
         AND NOT EXISTS (SELECT 1 FROM outcomes WHERE event = events.seq AND (
           state IN ('pending', 'held', 'waiting') OR EXISTS (SELECT 1 FROM wakes WHERE wakes.seq = outcomes.wake)))`,
        first,
        last,
        cutoff,
      );
      const seqs = rows.map(({ seq }) => seq);
      await sql.run('DELETE FROM views WHERE id IN (SELECT view_id FROM outcomes WHERE event IN ?)', seqs);
      await sql.run('DELETE FROM outcomes WHERE event IN ?', seqs);
      await sql.run('DELETE FROM events WHERE seq IN ?', seqs);
      await sql.run(
        `DELETE FROM routings WHERE last_seq BETWEEN ? AND ?
         AND NOT EXISTS (SELECT 1 FROM events WHERE seq BETWEEN first_seq AND last_seq)`,
        first,
        last,
      );
    });
    yield;
  }

  const expired = `DELETE FROM memories WHERE expires_at < ? AND key IN (SELECT key FROM memories WHERE expires_at < ? LIMIT ${PART})`;
  // Transforms see their memory as it was when an event came, so none may expire ahead of an event still to be routed.
  const [oldest] = await database.all<{ at: number | null }>(`SELECT min(at) AS at FROM events WHERE seq IN (
    SELECT min(seq) FROM unrouted UNION SELECT min(event + 0) FROM outcomes WHERE state = 'pending')`);
  const before = Math.min(now, oldest?.at ?? now);
  while ((await database.transaction((sql) => sql.run(expired, before, before))) === PART) yield;
  while (await database.compact()) yield;
}

/** A run is kept whole as long as its wake. After that, only the figures of one that cost something stay a while. */
async function* pruneRuns(database: Database, cutoff: number, now: number): AsyncGenerator<void> {
  const orphans = `SELECT id, started_at FROM runs WHERE details IS NOT NULL AND started_at BETWEEN ? AND ?
    AND outcome IS NOT NULL AND NOT EXISTS (SELECT 1 FROM wakes WHERE wakes.id = runs.wake)
    ORDER BY started_at LIMIT ${RUNS_PART}`;
  for (let from = 0; ; ) {
    const rows = await database.all<{ id: string; started_at: number }>(orphans, from, cutoff);
    const last = rows.at(-1);
    if (!last) break;
    const ids = rows.map(({ id }) => id);
    await database.transaction(async (sql) => {
      await sql.run('DELETE FROM transcripts WHERE run IN ?', ids);
      await sql.run('DELETE FROM runs WHERE id IN ? AND coalesce(cost, 0) = 0', ids);
      await sql.run('UPDATE runs SET details = NULL WHERE id IN ?', ids);
    });
    from = last.started_at;
    yield;
  }
  const expired = `DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE started_at < ? AND details IS NULL LIMIT ${PART})`;
  while ((await database.transaction((sql) => sql.run(expired, now - COSTS_KEPT_MS))) === PART) yield;
}

/** Ranges of seqs from the start of the table, up to the first part with nothing from before `cutoff`. */
async function* olderParts(
  database: Database,
  table: string,
  time: string,
  cutoff: number,
): AsyncGenerator<[number, number]> {
  const text = `SELECT max(seq) AS last, min(${time}) AS oldest
    FROM (SELECT seq, ${time} FROM ${table} WHERE seq > ? ORDER BY seq LIMIT ${PART}) AS part`;
  for (let after = 0; ; ) {
    const [part] = await database.all<{ last: number | null; oldest: number }>(text, after);
    if (!part?.last || part.oldest >= cutoff) return;
    yield [after + 1, part.last];
    after = part.last;
  }
}
