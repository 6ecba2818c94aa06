import { UserError } from '../../base/errors';
import type { EventRecord } from '../../graph/records';
import type { EventQuery, Records } from '../../store/queries';
import { requireDaemon } from '../daemon/connect';
import type { Host } from '../host';
import { refuseMistyped, withPatternsResolved } from '../project/known-names';
import { withRecords } from '../state/records';
import type { Emitted } from './emit';

export interface EventList {
  now: number;
  /** Newest first, without their payloads. */
  events: EventRecord[];
}

export type EventFilter = Pick<EventQuery, 'source' | 'route' | 'actor' | 'type'> & { sinceMs?: number };

const PAGE = 500;

/** All that `query` selects, a page at a time: oldest first if it has `after`, else newest first. */
export async function* eventPages(
  records: Records,
  query: Omit<EventQuery, 'limit'>,
  limit = PAGE,
): AsyncGenerator<EventRecord[]> {
  const cursor = query.after === undefined ? 'before' : 'after';
  for (let page = await records.events({ ...query, limit }); page.length > 0; ) {
    yield page;
    page = await records.events({ ...query, limit, [cursor]: page.at(-1)?.seq });
  }
}

export function listEvents(
  host: Host,
  { sinceMs, limit, ...filter }: EventFilter & { limit: number },
): Promise<EventList> {
  const now = host.clock.now();
  const query = { ...filter, since: sinceMs === undefined ? undefined : now - sinceMs, brief: true };
  return withRecords(host, async (records) => {
    const events: EventRecord[] = [];
    for await (const page of eventPages(records, await withPatternsResolved(records, query), Math.min(limit, PAGE)))
      if (events.push(...page) >= limit) break;
    if (events.length === 0) await refuseMistyped(records, filter);
    return { now, events: events.slice(0, limit) };
  });
}

export function showEvent(host: Host, id: string): Promise<EventRecord> {
  return withRecords(host, (records) => findEvent(records, id));
}

export async function resendEvent(host: Host, id: string): Promise<Emitted> {
  const daemon = await requireDaemon(host);
  const { source, event } = await findEvent(daemon, id);
  const { id: _id, trace_id: _trace, timestamp: _time, type, provenance, payload, ...envelope } = event;
  const events = [{ type, provenance: { ...provenance, resend_of: event.id }, payload, envelope }];
  return { source, event_id: (await daemon.emit({ source, events })).ids[0] };
}

/** For a trace or a wake, its newest event. */
export async function findEvent(records: Records, id: string): Promise<EventRecord> {
  const [record] = await records.events({ id, limit: 1 });
  if (record) return record;
  throw new UserError(
    'unknown-event',
    `No stored event has the id "${id}"`,
    'See "orgloop events". Events are kept for defaults.event_retention.',
  );
}
