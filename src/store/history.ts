// Reads events back with all that became of them.

import { groupBy, withinBytes } from '../base/collections';
import { parseOwnJson } from '../base/json';
import { LIMITS } from '../base/limits';
import { type Address, nameOf } from '../graph/address';
import type { OrgEvent } from '../graph/event';
import { stepOfFormat1 } from '../graph/format-1';
import { BEHIND } from '../graph/queue';
import type { Reason, ReasonCode } from '../graph/reason';
import type {
  AttemptRecord,
  EventRecord,
  OutcomeRecord,
  OutcomeState,
  StepRecord,
  WakeRecord,
  WakeState,
} from '../graph/records';
import type { Uid } from '../graph/revision';
import { keyOfGroup } from '../graph/turn';
import { type Database, type Reader, Where } from './database';
import type { EventRow } from './events';
import type { EventQuery } from './queries';
import { decodeOutcomeReason, decodeWakeReason } from './reasons';

interface OutcomeRow {
  event: number;
  route: Uid;
  actor: Uid;
  serial: number;
  state: OutcomeState;
  at: number;
  key: string | null;
  wake: number | null;
  reason: string | null;
  steps: string | null;
}

export interface WakeRow {
  seq: number;
  id: string;
  route: Uid;
  actor: Uid;
  order_key: string | null;
  state: WakeState;
  created_at: number;
  due_at: number;
  attempts: number;
  finished_at: number | null;
  ms: number | null;
  reason: string | null;
  events: string;
  output: string | null;
  approval: string | null;
  decision: string | null;
}

interface FailureRow {
  wake: number;
  at: number;
  ms: number;
  reply: string;
}

export type Names = (uid: Uid) => string;

export async function namesOf(sql: Reader, uids: Iterable<Uid>): Promise<Names> {
  const text = 'SELECT uid, address FROM identities WHERE uid IN ?';
  const rows = await sql.all<{ uid: Uid; address: Address }>(text, [...new Set(uids)]);
  const names = new Map(rows.map(({ uid, address }) => [uid, nameOf(address)]));
  return (uid) => names.get(uid) ?? String(uid);
}

export async function findEvents(sql: Database, query: EventQuery): Promise<EventRecord[]> {
  const seqs = await findSeqs(sql, query);
  if (seqs.length === 0) return [];
  const events = await sql.all<EventRow & { serial: number | null }>(
    `SELECT *, (SELECT CASE WHEN first_seq <= events.seq THEN serial END FROM routings
       WHERE last_seq >= events.seq ORDER BY last_seq LIMIT 1) AS serial
     FROM events WHERE seq IN ? ORDER BY seq`,
    seqs,
  );
  // Only the steps that run outside code are timed.
  const timed = query.forReplay ? `AND steps LIKE '%"ms":%'` : '';
  const outcomes = await sql.all<OutcomeRow>(
    `SELECT * FROM outcomes WHERE event IN ? ${timed} ORDER BY event, route`,
    seqs,
  );
  const wakeSeqs = query.forReplay ? [] : [...new Set(outcomes.flatMap(({ wake }) => wake ?? []))];
  const wakes = await sql.all<WakeRow>('SELECT * FROM wakes WHERE seq IN ?', wakeSeqs);
  const text = 'SELECT wake, at, ms, reply FROM failures WHERE wake IN ? ORDER BY at';
  const failures = groupBy(await sql.all<FailureRow>(text, wakeSeqs), ({ wake }) => wake);
  const names = await namesOf(sql, [
    ...events.flatMap(({ source, cause_route }) => [source, cause_route ?? source]),
    ...outcomes.flatMap(({ route, actor }) => [route, actor]),
    ...wakes.map(({ actor }) => actor),
  ]);

  const wakeRecords = new Map(wakes.map((row) => [row.seq, wakeRecordOf(row, failures.get(row.seq) ?? [], names)]));
  const byEvent = groupBy(outcomes, ({ event }) => event);
  const records = events.map(
    ({ seq, at, source, hops, cause, cause_route, happening, serial, bytes, body }): EventRecord => {
      const event = parseOwnJson<OrgEvent>(body);
      if (query.brief) event.payload = undefined;
      return {
        seq,
        at,
        event,
        bytes,
        source: names(source),
        hops,
        cause: cause === null ? undefined : { wake: cause, route: names(cause_route ?? source) },
        happening: happening ?? undefined,
        serial: serial ?? undefined,
        outcomes: (byEvent.get(seq) ?? []).map((row) => outcomeRecordOf(row, wakeRecords, names, query.brief)),
      };
    },
  );
  return query.after === undefined ? records.reverse() : records;
}

async function findSeqs(sql: Database, query: EventQuery): Promise<number[]> {
  const byOutcome = query.route !== undefined || query.actor !== undefined;
  const seq = byOutcome ? 'outcomes.event' : 'events.seq';
  const where = new Where()
    .and(`${seq} IN ?`, query.id === undefined ? undefined : await seqsNamed(sql, query.id))
    .and(`${seq} > ?`, query.after)
    .and(`${seq} < ?`, query.before)
    .and(`${seq} >= ?`, query.floor)
    // Lets the scan start or stop at the right place, without testing every event for its time.
    .and(
      `${seq} >= (SELECT min(seq) FROM (SELECT seq FROM events WHERE at >= ? ORDER BY at LIMIT 1000) AS earliest)`,
      query.since,
    )
    .and('events.at + 0 >= ?', query.since)
    .and('events.at + 0 <= ?', query.until)
    .and('type = ?', query.type)
    .node('source', 'source', query.source)
    .node('route', 'route', query.route)
    .node('actor', 'actor', query.actor);
  const from = byOutcome ? 'outcomes JOIN events ON events.seq = outcomes.event' : 'events';
  // These have no index, so the first match may be far off.
  const mayBeFar = query.id === undefined && (byOutcome || (query.type ?? query.until) !== undefined);
  const rows = await sql[mayBeFar ? 'scan' : 'all']<{ seq: number; bytes: number }>(
    `SELECT ${seq} AS seq, events.bytes FROM ${from} WHERE ${where}
     ORDER BY ${seq} ${query.after === undefined ? 'DESC' : 'ASC'} LIMIT ?`,
    ...where.parameters,
    query.limit,
  );
  return withinBytes(rows, LIMITS.wakeBytes).map((row) => row.seq);
}

/** The event with that id, the events of that trace, or those that the wake carried. */
async function seqsNamed(sql: Reader, id: string): Promise<number[]> {
  const [wake] = await sql.all<{ events: string }>('SELECT events FROM wakes WHERE id = ?', id);
  if (wake) return JSON.parse(wake.events) as number[];
  const rows = await sql.all<{ seq: number }>(
    `SELECT seq FROM events WHERE id = ? UNION SELECT seq FROM events WHERE trace = ?
     UNION SELECT seq FROM events WHERE id = ? AND trace IS NULL`,
    id,
    id,
    id.replace(/^trc_/, 'evt_'),
  );
  return rows.map(({ seq }) => seq);
}

function outcomeRecordOf(
  row: OutcomeRow,
  wakes: Map<number, WakeRecord>,
  names: Names,
  brief?: boolean,
): OutcomeRecord {
  const steps = row.steps === null ? [] : parseOwnJson<StepRecord[]>(row.steps).map(stepOfFormat1);
  return {
    route: names(row.route),
    actor: names(row.actor),
    state: row.state,
    reason: decodeOutcomeReason(row.reason, row.steps),
    steps: brief ? steps.map(({ output: _output, ...step }) => step) : steps,
    serial: row.serial,
    at: row.at,
    key: row.key || undefined,
    wake: row.wake === null ? undefined : wakes.get(row.wake),
  };
}

export function wakeRecordOf(row: WakeRow, failures: readonly FailureRow[], names: Names): WakeRecord {
  const stored = decodeWakeReason(row.reason, row.state);
  const tries = failures.map(
    ({ at, ms, reply }): AttemptRecord => ({
      at,
      ms,
      reason: reply === row.reason ? stored : decodeWakeReason(reply, 'queued'),
    }),
  );
  // An attempt that went well is kept in the wake's own row.
  if ((row.state === 'delivered' || row.state === 'skipped') && row.finished_at !== null) {
    tries.push({ at: row.finished_at - (row.ms ?? 0), ms: row.ms ?? 0, reason: stored });
  }
  return {
    id: row.id,
    route: names(row.route),
    actor: names(row.actor),
    key: keyOfGroup(row.order_key),
    state: row.state,
    size: row.events.split(',').length,
    createdAt: row.created_at,
    dueAt: row.state === 'queued' && row.due_at < BEHIND ? Math.max(row.due_at, row.created_at) : undefined,
    finishedAt: row.finished_at ?? undefined,
    attempts: row.attempts,
    tries,
    reason: currentReason(row, stored),
    decision: row.decision === null ? undefined : JSON.parse(row.decision),
    output: row.output ?? undefined,
  };
}

/** The reasons that are written together with the state `discarded`. */
const DISCARDING = new Set<ReasonCode>(['cancelled', 'approval_rejected', 'key_ended']);

/** An operator's discard or retry changes a wake's state, and leaves the column with the reason that it had before. */
function currentReason({ state, attempts, approval }: WakeRow, stored: Reason | undefined): Reason | undefined {
  if (state === 'unapproved') return { code: 'approval', ...JSON.parse(approval as string) };
  if (state === 'discarded') return stored && DISCARDING.has(stored.code) ? stored : { code: 'discarded' };
  return state === 'queued' && attempts === 0 ? undefined : stored;
}
