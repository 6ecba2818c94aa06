import { sleep } from '../../base/clock';
import { UserError } from '../../base/errors';
import type { RunRecord, TranscriptRecord } from '../../graph/run';
import type { Records, RunQuery } from '../../store/queries';
import { requireDaemon } from '../daemon/connect';
import type { Host } from '../host';
import { refuseMistyped, withPatternsResolved } from '../project/known-names';
import { openRecords, withRecords } from '../state/records';

export interface RunList {
  runs: RunRecord[];
  more: boolean;
  now: number;
}

export interface RunDetail {
  run: RunRecord;
  transcript: TranscriptRecord[];
  now: number;
}

/** What `--follow` learns, in this order. `after` is the position that came before the entries. */
export type RunUpdate =
  | { stage: 'found' | 'ended'; run: RunRecord; now: number }
  | { stage: 'transcript'; entries: TranscriptRecord[]; after: number };

/** More than a transcript keeps. It is read in one piece, since pages might never catch up with a run that prints fast. */
const MOST_ENTRIES = 10_000;
const LOOK_EVERY_MS = 250;

export function listRuns(host: Host, filters: Omit<RunQuery, 'since'> & { sinceMs?: number }): Promise<RunList> {
  const { sinceMs, limit, ...rest } = filters;
  const now = host.clock.now();
  const since = sinceMs === undefined ? undefined : now - sinceMs;
  return withRecords(host, async (records) => {
    const selected = await withPatternsResolved(records, rest);
    const runs = await records.runs({ ...selected, since, limit: limit + 1 });
    if (runs.length === 0) await refuseMistyped(records, selected);
    return { runs: runs.slice(0, limit), more: runs.length > limit, now };
  });
}

export function showRun(host: Host, id: string | undefined): Promise<RunDetail> {
  return withRecords(host, async (records) => {
    const run = await findRun(records, id);
    return { run, transcript: await transcriptAfter(records, run.id, 0), now: host.clock.now() };
  });
}

export async function* followRun(host: Host, id: string | undefined): AsyncGenerator<RunUpdate> {
  const { clock } = host;
  let source = await openRecords(host);
  try {
    let run = await findRun(source.records, id);
    yield { stage: 'found', run, now: clock.now() };
    for (let after = 0; ; ) {
      // The run is read first, so that once it has ended its transcript is whole.
      const look = async (): Promise<TranscriptRecord[]> => {
        run = await findRun(source.records, run.id);
        return transcriptAfter(source.records, run.id, after);
      };
      const entries = await look().catch(async (error: unknown) => {
        if (!(error instanceof UserError) || !error.code.startsWith('daemon-')) throw error;
        // A daemon that is stopping ends right after its last run, whose end is then in the database.
        source = await openRecords(host);
        return look();
      });
      if (entries.length > 0) yield { stage: 'transcript', entries, after };
      after = entries.at(-1)?.position ?? after;
      if (run.outcome) break;
      await sleep(clock, LOOK_EVERY_MS);
    }
    yield { stage: 'ended', run, now: clock.now() };
  } finally {
    await source.close();
  }
}

export async function cancelRun(host: Host, id: string): Promise<RunRecord> {
  const daemon = await requireDaemon(host);
  const runs = await runsNamed(daemon, id);
  const running = runs.filter(({ outcome }) => !outcome);
  if (running.length > 1) {
    const help = `Name one of them: ${running.map((run) => `${run.id} (${run.route})`).join(', ')}.`;
    throw new UserError('usage', `${id} has several runs under way`, help);
  }
  return daemon.cancelRun({ id: (running[0] ?? runs[0]).id });
}

async function findRun(records: Records, id: string | undefined): Promise<RunRecord> {
  const [run] = id === undefined ? await records.runs({ limit: 1 }) : await runsNamed(records, id);
  if (run) return run;
  throw new UserError('unknown-run', 'No run has been stored yet');
}

/** The run with that id, or else the latest runs of that wake, or of that event's wakes. */
async function runsNamed(records: Records, id: string): Promise<[RunRecord, ...RunRecord[]]> {
  const events = id.startsWith('evt_') ? await records.events({ id, limit: 1, brief: true }) : [];
  const wakes = [id, ...events.flatMap(({ outcomes }) => outcomes.flatMap(({ wake }) => wake?.id ?? []))];
  const [latest, ...earlier] = await records.runs({ ...(id.startsWith('run_') ? { id } : { wakes }), limit: 100 });
  if (latest) return [latest, ...earlier];
  const help = /^(evt|wak)_/.test(id) ? `"orgloop why ${id}" says what became of it.` : 'See "orgloop runs list".';
  throw new UserError('unknown-run', `No run is stored for ${id}`, help);
}

function transcriptAfter(records: Records, run: string, after: number): Promise<TranscriptRecord[]> {
  return records.transcript({ run, after, limit: MOST_ENTRIES });
}
