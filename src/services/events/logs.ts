import { codeOf, UserError } from '../../base/errors';
import { didYouMean } from '../../base/suggest';
import type { ControlApi } from '../../control/api';
import { logRecord } from '../../engine/log-entries';
import { type LogEntry, PHASES } from '../../graph/log-entry';
import type { EventRecord } from '../../graph/records';
import type { NodeNames, Records } from '../../store/queries';
import { findDaemon } from '../daemon/connect';
import type { Host } from '../host';
import { refuseMistyped, withPatternsResolved } from '../project/known-names';
import { hasStore, openRecords } from '../state/records';
import { type EventFilter, eventPages } from './events';

export interface LogQuery extends EventFilter {
  /** An event, trace or wake id. */
  event?: string;
  result?: string;
  /** Only the last entries. */
  limit?: number;
  follow: boolean;
}

export const RESULTS = 'pass drop hold defer error waiting no_match delivered skipped retry dead'.split(' ');
const BEFORE_FOLLOWING = 50;

/** Entries in batches, oldest first. With `follow` it ends only when the daemon does. */
export async function* readLog(host: Host, asked: LogQuery): AsyncGenerator<LogEntry[]> {
  refuseUnknownResult(asked);
  let query = asked;
  const daemon = await findDaemon(host);
  if (!daemon && !hasStore(host)) return;
  const follow = query.follow ? daemon : undefined;
  // Following begins before the store is read, so that no entry is lost between the two.
  const start = await follow?.tail({});
  const { records, close } = await openRecords(host);
  const shown = new Set<string>();
  try {
    query = await withPatternsResolved(records, asked);
    const limit = query.limit ?? (query.follow && query.sinceMs === undefined ? BEFORE_FOLLOWING : undefined);
    let isEmpty = true;
    for await (const entries of storedEntries(host, records, query, limit)) {
      isEmpty &&= entries.length === 0;
      if (shown.size > 10_000) shown.clear();
      if (follow) for (const entry of entries) shown.add(identity(entry));
      yield entries;
    }
    if (isEmpty) await refuseMistyped(records, query);
  } finally {
    await close();
  }
  if (!follow) return;
  for await (const entries of liveEntries(follow, start?.position)) {
    yield entries.filter(
      (entry) =>
        entry.phase === 'system.warning' ||
        (selects(query, entry) && namesId(entry, query.event) && !shown.delete(identity(entry))),
    );
  }
}

async function* storedEntries(
  host: Host,
  records: Records,
  query: LogQuery,
  limit?: number,
): AsyncGenerator<LogEntry[]> {
  const { event: id, source, route, actor, type, sinceMs } = query;
  const filter = {
    id,
    source,
    route,
    actor,
    type,
    since: sinceMs === undefined ? undefined : host.clock.now() - sinceMs,
    brief: true,
  };
  const entriesOf = (page: EventRecord[]): LogEntry[] => {
    const entries: LogEntry[] = [];
    const log = (entry: LogEntry): void => void entries.push(entry);
    for (const record of page) logRecord({ log, describeReason: host.describeReason }, record);
    // The store has chosen by source, and knows the ones that have been moved by their new names.
    return entries.filter((entry) => selects({ ...query, source: undefined }, entry));
  };
  if (limit === undefined) {
    for await (const page of eventPages(records, { ...filter, after: 0 })) yield entriesOf(page);
    return;
  }
  let last: LogEntry[] = [];
  for await (const page of eventPages(records, filter, 100)) {
    last = [...entriesOf(page.toReversed()), ...last];
    if (last.length >= limit) break;
  }
  yield last.slice(-limit);
}

async function* liveEntries(daemon: ControlApi, start: number | undefined): AsyncGenerator<LogEntry[]> {
  for (let after = start; ; ) {
    const page = await daemon.tail({ after }).catch((error) => {
      if (!codeOf(error)?.startsWith('daemon-')) throw error;
    });
    if (!page) return;
    const [first] = page.entries;
    if (first && page.missed > 0) {
      const error = `${page.missed} entries came faster than they could be shown`;
      yield [{ timestamp: first.timestamp, event_id: '', trace_id: '', phase: 'system.warning', error }];
    }
    yield page.entries;
    after = page.position;
  }
}

function refuseUnknownResult({ result }: LogQuery): void {
  if (result === undefined || RESULTS.includes(result) || Object.keys(PHASES).some((phase) => endsIn(phase, result)))
    return;
  throw new UserError(
    'usage',
    `No entry has the result "${result}"`,
    didYouMean(result, RESULTS) ?? `Use one of: ${RESULTS.join(', ')}.`,
  );
}

function endsIn(phase: string, word: string | undefined): boolean {
  return phase.endsWith(`.${word}`) || phase.endsWith(`_${word}`);
}

function selects({ source, route, actor, type, result }: LogQuery, entry: LogEntry): boolean {
  const is = (wanted: NodeNames | undefined, actual = ''): boolean =>
    typeof wanted === 'object' ? wanted.includes(actual) : wanted === undefined || wanted === actual;
  const hasResult = is(result, entry.result) || endsIn(entry.phase, result);
  return (
    is(source, entry.source) &&
    is(route, entry.route) &&
    is(actor, entry.target) &&
    is(type, entry.event_type) &&
    hasResult
  );
}

function namesId({ event_id, trace_id, wake_id }: LogEntry, id: string | undefined): boolean {
  return id === undefined || [event_id, trace_id, wake_id].includes(id);
}

function identity({ timestamp, event_id, phase, route, transform }: LogEntry): string {
  return [timestamp, event_id, phase, route, transform].join(' ');
}
