// What can be asked of the store. These are types only, so the control API can offer the same queries.

import type { Address } from '../graph/address';
import type { AuditEntry } from '../graph/audit';
import type { Graph, Move } from '../graph/graph';
import type { Backlog, EventRecord, QueueItem, QueueState, RevisionRecord } from '../graph/records';
import type { RollbackHold } from '../graph/rollback-hold';
import type { RunRecord, RunTotals, TranscriptRecord } from '../graph/run';

/** One node's name, or those of all that a pattern stood for. */
export type NodeNames = string | string[];

export interface EventQuery {
  /** An event, trace or wake id. */
  id?: string;
  source?: NodeNames;
  route?: NodeNames;
  actor?: NodeNames;
  type?: string;
  since?: number;
  until?: number;
  /** Oldest first, from just after this `seq`. Without it, newest first. */
  after?: number;
  /** Newest first, from just before this `seq`. */
  before?: number;
  /** Looks no further back than this `seq`, for a search that may well find nothing. */
  floor?: number;
  /** A page of large events may be shorter: only an empty page means the end. */
  limit: number;
  /** Leaves `payload` and steps' `output` out. */
  brief?: boolean;
  /** Gives only the outcomes in which outside code took part, and not their wakes: all that replay needs. */
  forReplay?: boolean;
}

export interface QueueSelector {
  /** Wake or event ids. */
  ids?: string[];
  route?: NodeNames;
  actor?: NodeNames;
  states?: QueueState[];
  /** Only the work whose route or actor is one of these. */
  scope?: Address[];
}

export interface AuditQuery {
  since?: number;
  limit: number;
}

export interface RunQuery {
  id?: string;
  /** The ids of the wakes that started them. */
  wakes?: string[];
  actor?: NodeNames;
  route?: NodeNames;
  /** The earliest start. */
  since?: number;
  running?: boolean;
  limit: number;
}

export interface TranscriptQuery {
  run: string;
  /** From just after this position. */
  after?: number;
  limit: number;
}

/** A revision, with all that is needed to show its plan again. */
export interface PastRevision {
  record: RevisionRecord;
  before: Graph;
  after: Graph;
  moves: Move[];
  /** What its apply was given as `notes`. Format 1 kept none. */
  notes?: unknown;
}

/** Questions that the store answers by itself, so that they also work while the daemon is stopped. */
export interface Records {
  events(query: EventQuery): Promise<EventRecord[]>;
  /** Oldest first. */
  queue(query: QueueSelector & { limit: number }): Promise<QueueItem[]>;
  backlog(): Promise<Backlog>;
  /** Newest first. */
  runs(query: RunQuery): Promise<RunRecord[]>;
  transcript(query: TranscriptQuery): Promise<TranscriptRecord[]>;
  /** For each actor that has started a run since then. */
  runTotals(query: { since: number }): Promise<RunTotals[]>;
  /** Newest first. */
  history(query: { limit: number }): Promise<RevisionRecord[]>;
  /** Newest first. */
  audit(query: AuditQuery): Promise<AuditEntry[]>;
  revision(query: { serial: number }): Promise<PastRevision | undefined>;
  /** The holds on these nodes and on the settings. */
  rollbackHolds(query: { addresses: Address[] }): Promise<RollbackHold[]>;
  graphAt(query: { serial: number }): Promise<Graph | undefined>;
  /** What would give the nodes that were moved since that revision the names that they had in it. */
  movesBackTo(query: { serial: number }): Promise<Move[]>;
}
