import { digest } from '../base/digest';
import { parseOwnJson, stringifyJson } from '../base/json';
import { oneLine } from '../base/text';
import type { OrgEvent } from '../graph/event';
import type { Uid } from '../graph/revision';
import type { StoredEvent } from '../graph/turn';
import { Batcher } from './batcher';
import { bulk, type Database, LeaseLost, type Reader, type Value, type Writer } from './database';
import { eventIn } from './large-events';
import { Recent } from './recent';

export interface NewEvent {
  at: number;
  source: Uid;
  event: OrgEvent;
  cause?: Cause;
  /** Names what happened, so that the same thing from a poll and from a webhook can be told to be one. */
  happening?: string;
  /** The sender's id for it, and until when another event with that id counts as a resend. */
  delivery?: { id: string; until: number };
}

/** The wake that led to an event. */
export interface Cause {
  /** `wake` and `route` are absent for a system event that only continues a trace, such as `loop.held`. */
  wake?: string;
  route?: Uid;
  trace: string;
  /** The hops of the event that it causes. */
  hops: number;
}

/** For a resend, `id` is the first one's, and nothing was stored. */
export interface Receipt {
  id: string;
  stored?: StoredEvent;
}

export interface Cursor {
  /** Identifies what the source watches, such as a repository. A position is only good for the same scope. */
  scope: string;
  position: unknown;
}

export interface EventRow {
  seq: number;
  at: number;
  source: Uid;
  hops: number;
  cause: string | null;
  cause_route: Uid | null;
  happening: string | null;
  bytes: number;
  body: string;
}

const EVENTS = bulk(
  'insert',
  'events',
  'seq, id, at, source, type, hops, trace, cause, cause_route, happening, bytes, body',
);
/** The router's to-do list. The turn that routes an event deletes its row. */
const UNROUTED = bulk('insert', 'unrouted', 'seq, bytes');
const DELIVERY_IDS = bulk('keep', 'memories', 'key, value, expires_at');
const CURSORS = bulk('replace', 'cursors', 'source, scope, position');

export const pollTask = (source: Uid): string => `poll ${source}`;

/** Stores new events and sources' cursors, and reads events back for routing. */
export class Events {
  readonly #database: Database;
  readonly #batcher: Batcher<NewEvent, Receipt>;
  readonly #recent = new Recent<StoredEvent>();

  constructor(database: Database) {
    this.#database = database;
    this.#batcher = new Batcher(database, insertEvents);
  }

  /** Resolves once they are on disk. */
  async append(events: readonly NewEvent[]): Promise<Receipt[]> {
    return this.#keep(await this.#batcher.add(events));
  }

  // One transaction: with the cursor saved first, a crash would skip these events for good;
  // with it saved later, the next poll would fetch them again.
  async appendPolled(
    source: Uid,
    events: readonly NewEvent[],
    from: Cursor | undefined,
    { scope, position }: Cursor,
  ): Promise<Receipt[]> {
    const receipts = await this.#database.transaction(async (sql) => {
      await sql.fence(pollTask(source));
      // The lease may have gone to another daemon and come back during the poll.
      if (stringifyJson(await this.cursor(source, sql)) !== stringifyJson(from))
        throw new LeaseLost('The cursor has moved');
      await sql.bulk(CURSORS, [[source, scope, stringifyJson(position ?? null)]]);
      return insertEvents(sql, events);
    });
    return this.#keep(receipts);
  }

  async cursor(source: Uid, sql: Reader = this.#database): Promise<Cursor | undefined> {
    const text = 'SELECT scope, position FROM cursors WHERE source = ?';
    const [row] = await sql.all<{ scope: string; position: string }>(text, source);
    return row && { scope: row.scope, position: parseOwnJson(row.position) ?? undefined };
  }

  /** The trace and hops of an event that names this wake as its cause. Undefined if no such wake is stored. */
  async cause(wake: string): Promise<Cause | undefined> {
    const database = this.#database;
    const [row] = await database.all<{ route: Uid; events: string }>(
      'SELECT route, events FROM wakes WHERE id = ?',
      wake,
    );
    if (!row) return undefined;
    // A batch continues the deepest of its traces, so that batching cannot hide a loop.
    const [deepest] = await database.all<{ id: string; trace: string | null; hops: number }>(
      'SELECT id, trace, hops FROM events WHERE seq IN ? ORDER BY hops DESC, seq DESC LIMIT 1',
      JSON.parse(row.events) as number[],
    );
    return deepest && { wake, route: row.route, trace: deepest.trace ?? ownTrace(deepest.id), hops: deepest.hops + 1 };
  }

  /** In the order asked for. */
  async read(sql: Reader, seqs: readonly number[]): Promise<StoredEvent[]> {
    const found = seqs.map((seq) => this.#recent.take(seq));
    const missing = seqs.filter((_, index) => !found[index]);
    if (missing.length === 0) return found as StoredEvent[];
    const rows = await sql.all<EventRow>('SELECT * FROM events WHERE seq IN ?', missing);
    const fetched = new Map(rows.map((row) => [row.seq, storedEventOf(row)]));
    return seqs.flatMap((seq, index) => found[index] ?? fetched.get(seq) ?? []);
  }

  #keep(receipts: Receipt[]): Receipt[] {
    for (const { stored } of receipts) if (stored) this.#recent.put(stored.seq, stored, stored.bytes);
    return receipts;
  }
}

export async function insertEvents(sql: Writer, events: readonly NewEvent[]): Promise<Receipt[]> {
  if (events.length === 0) return [];
  const seqs = await sql.allocate('events', events.length);
  const resends = await claimDeliveryIds(sql, events, seqs);
  const rows: Value[][] = [];
  const unrouted: Value[][] = [];
  const receipts = events.map(({ at, source, event, cause, happening: named }, index): Receipt => {
    const seq = seqs[index] as number;
    const original = resends?.get(seq);
    if (original !== undefined) return { id: original };
    const { id, type, trace_id: trace } = event;
    const body = stringifyJson(event);
    const bytes = Buffer.byteLength(body);
    const hops = cause?.hops ?? 0;
    const happening = named && oneLine(named, 1000);
    rows.push([
      seq,
      id,
      at,
      source,
      type,
      hops,
      trace === ownTrace(id) ? null : trace,
      cause?.wake ?? null,
      cause?.route ?? null,
      happening ?? null,
      bytes,
      body,
    ]);
    unrouted.push([seq, bytes]);
    return { id, stored: { seq, at, source, event, bytes, hops, causeRoute: cause?.route, happening } };
  });
  await sql.bulk(EVENTS, rows);
  await sql.bulk(UNROUTED, unrouted);
  if (rows.length > 0) sql.announce({ topic: 'routing' });
  return receipts;
}

/** By seq, the events that are resends, with the id of the original. Inserting first settles a race between daemons. */
async function claimDeliveryIds(
  sql: Writer,
  events: readonly NewEvent[],
  seqs: readonly number[],
): Promise<Map<number, string> | undefined> {
  const claims = events.flatMap(({ source, event, delivery }, index) => {
    if (!delivery) return [];
    const seq = seqs[index] as number;
    return [
      { seq, key: `${source}:${digest(delivery.id)}`, value: JSON.stringify([seq, event.id]), until: delivery.until },
    ];
  });
  if (claims.length === 0) return undefined;
  // Every daemon inserts keys in the same order, so that two daemons cannot each wait for the other's key.
  claims.sort((a, b) => (a.key === b.key ? a.seq - b.seq : a.key < b.key ? -1 : 1));
  await sql.bulk(
    DELIVERY_IDS,
    claims.map(({ key, value, until }) => [key, value, until]),
  );
  const text = 'SELECT key, value FROM memories WHERE key IN ?';
  const rows = await sql.all<{ key: string; value: string }>(
    text,
    claims.map(({ key }) => key),
  );
  const winners = new Map(rows.map(({ key, value }) => [key, value]));
  const lost = claims.filter(({ key, value }) => (winners.get(key) ?? value) !== value);
  return new Map(lost.map(({ seq, key }) => [seq, (JSON.parse(winners.get(key) as string) as [number, string])[1]]));
}

function ownTrace(eventId: string): string {
  return `trc_${eventId.slice(4)}`;
}

function storedEventOf({ seq, at, source, hops, cause_route, happening, bytes, body }: EventRow): StoredEvent {
  const event = eventIn(body, bytes);
  return {
    seq,
    at,
    source,
    event,
    bytes,
    hops,
    causeRoute: cause_route ?? undefined,
    happening: happening ?? undefined,
  };
}
