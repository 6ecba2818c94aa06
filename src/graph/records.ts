// What the store remembers, as people and commands read it. Times are milliseconds since the epoch.

import type { Address } from './address';
import type { ApprovalDecision } from './approval';
import type { OrgEvent } from './event';
import type { DescribeReason, Reason, ReasonCode, Wait } from './reason';

/** One transform's decision on one event. */
export interface StepRecord {
  transform: string;
  action: 'pass' | 'drop' | 'hold' | 'defer';
  /** The transform's own words. */
  reason?: string;
  /** The transform failed with `reason`, and `action` is what `on_error` made of that. */
  failed?: true;
  /** The transform would have held it, but an operator has released it from that hold. */
  waived?: true;
  /** How long it took, for transforms that run outside code. */
  ms?: number;
  /** What such a transform made of the event, if it changed it; replay reuses this. */
  output?: OrgEvent;
  /** While the event is deferred: the revision under which such a transform passed it, and need not run again. */
  serial?: number;
}

export function codeOfStep({ failed }: StepRecord): 'transform' | 'transform_failed' {
  return failed ? 'transform_failed' : 'transform';
}

/** A step's reason as it is shown beside the transform's name. Empty if the transform said nothing. */
export function wordedStep(
  step: StepRecord,
  describeReason: DescribeReason,
): { reason?: string; reason_code?: ReasonCode } {
  if (step.reason === undefined) return {};
  if (!step.waived) return { reason: step.reason, reason_code: codeOfStep(step) };
  return { reason: describeReason({ code: 'released', text: step.reason }), reason_code: 'released' };
}

/** A transform that has failed on a route. All but `count` describe its latest failure. */
export interface FailedStep {
  transform: string;
  count: number;
  /** What `on_error` made of it. */
  action: StepRecord['action'];
  text: string;
  /** The event's id. */
  event: string;
  at: number;
}

export type OutcomeState =
  /** Matched, and waiting for a slow or deferring transform. */
  | 'pending'
  /** Kept until an operator releases or discards it. */
  | 'held'
  | 'dropped'
  /** Admitted, and waiting for its batch, digest, inbox or budget. */
  | 'waiting'
  /** Part of a wake. */
  | 'woken'
  /** Taken from an inbox. */
  | 'drained'
  | 'discarded';

/** An `unapproved` wake is in no queue, so it holds back no other and nothing can send it. */
export type WakeState = 'unapproved' | 'queued' | 'delivered' | 'skipped' | 'dead' | 'discarded';

export interface AttemptRecord {
  at: number;
  ms: number;
  /** Absent if it went well, and the actor said nothing. */
  reason?: Reason;
}

export interface WakeRecord {
  id: string;
  route: string;
  actor: string;
  key?: string;
  state: WakeState;
  /** How many events it carries. */
  size: number;
  createdAt: number;
  /** When it is next tried; absent on a queued wake that waits for an earlier one with the same key. */
  dueAt?: number;
  finishedAt?: number;
  attempts: number;
  /** The latest attempts, oldest first. */
  tries: AttemptRecord[];
  /** How it ended, or how its last attempt failed. */
  reason?: Reason;
  /** Who approved or rejected it. */
  decision?: ApprovalDecision;
  /** What a run printed, bounded. */
  output?: string;
}

/** What one route did with one event. Routes that did not match have none: the revision explains those. */
export interface OutcomeRecord {
  route: string;
  actor: string;
  state: OutcomeState;
  reason?: Reason;
  steps: StepRecord[];
  /** The revision whose transforms ran on it. */
  serial: number;
  at: number;
  key?: string;
  wake?: WakeRecord;
}

export interface EventRecord {
  /** Its number in the order of arrival, which queries use for paging. */
  seq: number;
  at: number;
  event: OrgEvent;
  /** The length of its JSON. */
  bytes: number;
  /** The source's name now, which differs from `event.source` after a move. */
  source: string;
  /** How many wakes lie between it and the start of its trace. */
  hops: number;
  cause?: { wake: string; route: string };
  happening?: string;
  /** The revision that routed it; absent until one has. */
  serial?: number;
  outcomes: OutcomeRecord[];
}

/** Unfinished work on one route. */
export interface RouteBacklog {
  route: string;
  actor?: string;
  pending: number;
  held: number;
  waiting: number;
  unapproved: number;
  queued: number;
  dead: number;
  /** When the oldest queued wake was made. */
  oldestAt?: number;
  /** When its next batch or digest is due. */
  dueAt?: number;
  /** When its spent budget next allows a wake. */
  budgetFreeAt?: number;
  /** What keeps all its queued wakes from starting. Only a running daemon knows. */
  wait?: Wait;
  /** The end of that wait, if it is for the budget. */
  startsFreeAt?: number;
  /** The route has been removed, and still has held events. */
  routeRemoved?: true;
}

/** Where an actor stands against its `spend`. */
export interface SpendState {
  /** As in `$20/1d`. */
  limit: string;
  /** Over the last span of that limit. */
  spentUsd: number;
  /** While the limit is reached: when a wake may next start. */
  reachedUntil?: number;
}

export interface Backlog {
  /** Stored, and not yet routed. */
  unrouted: number;
  /** Only the routes that have any. */
  routes: RouteBacklog[];
  /** The sources that have a saved cursor. */
  cursors: string[];
  paused: Address[];
  /** When each node's latest pause ended. The time that an event may lie in an inbox starts anew then. */
  resumed?: { address: Address; at: number }[];
}

export const QUEUE_STATES = ['pending', 'held', 'waiting', 'unapproved', 'queued', 'dead'] as const;
export type QueueState = (typeof QUEUE_STATES)[number];

/** An unapproved, queued or dead wake, or an event that is pending, held or waiting on a route. */
export interface QueueItem {
  /** A wake's id, or an event's. */
  id: string;
  state: QueueState;
  route: string;
  actor?: string;
  key?: string;
  size: number;
  since: number;
  dueAt?: number;
  attempts: number;
  reason?: Reason;
  /** Why a wake does not start now, or why a waiting event is not part of a wake yet. */
  wait?: Wait;
}

export interface RevisionRecord {
  serial: number;
  at: number;
  who: string;
  /** The git commit that it was applied from, with `-dirty` if files had changed since. */
  commit?: string;
  summary: string;
  /** What `--message` gave. */
  message?: string;
  /** The URL of the one that a pipeline applied. */
  pullRequest?: string;
}

/** One of the daemons that share a store. */
export interface NodeRecord {
  id: string;
  host: string;
  pid: number;
  version: string;
  serial: number;
  startedAt: number;
  hookUrl?: string;
}
