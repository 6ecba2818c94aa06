// The data of a turn: what the engine reads from the store, and the changes that it gives back to be committed.

import type { Spent } from '../base/budget';
import type { ApprovalNeed } from './approval';
import type { OrgEvent } from './event';
import type { Reason } from './reason';
import type { OutcomeState, StepRecord } from './records';
import type { Uid } from './revision';

export interface StoredEvent {
  seq: number;
  /** When it was received. */
  at: number;
  source: Uid;
  event: OrgEvent;
  /** The length of its JSON. */
  bytes: number;
  hops: number;
  /** The route whose wake caused it. */
  causeRoute?: Uid;
  /** As the emission named it; see `Emission`. */
  happening?: string;
}

/** Something that a transform asked a route to remember. */
export interface Memory {
  value: unknown;
  until: number;
}

/** The events of one route and key that wait for a wake, and the times that decide when it comes. */
export interface Group {
  route: Uid;
  key: string;
  actor: Uid;
  waiting: number;
  /** When the oldest and the newest waiting event were admitted. */
  firstAt: number;
  lastAt: number;
  /** The last wake; for an inbox, the notice that has not been answered by a drain yet. */
  wokeAt?: number;
  /** When `orgloop run` was called on the route. What was waiting by then is due. */
  runAt?: number;
  /** When to look at it again. */
  dueAt?: number;
}

export interface WaitingEvent {
  seq: number;
  at: number;
  bytes: number;
  /** From `configValuesOf`, where that is known. */
  configValues?: string;
  /** From `strangerIn`, where that is known. */
  stranger?: string;
}

/** The times of a route's latest wakes, oldest first, and when its budget next allows one. */
export interface BudgetUse {
  route: Uid;
  times: Spent;
  freeAt: number;
}

/** What one route made of one event in a turn. */
export interface Outcome {
  stored: StoredEvent;
  route: Uid;
  actor: Uid;
  serial: number;
  state: OutcomeState;
  at: number;
  steps: StepRecord[];
  reason?: Reason;
  /** The event as the route's transforms left it, when they changed it. */
  transformed?: { event: OrgEvent; json: string };
  key?: string;
  /** From `configValuesOf`, on a route whose batches are split by them. */
  configValues?: string;
  /** From `strangerIn`, on a route that has strangers' wakes approved. */
  stranger?: string;
  /** For a pending one: not before then. */
  dueAt?: number;
  wake?: NewWake;
}

export interface NewWake {
  id: string;
  route: Uid;
  actor: Uid;
  /** The revision whose prompt and `then.config` it carries. */
  serial: number;
  at: number;
  /** Wakes of one route with the same key run one at a time, in order. */
  key?: string;
  batched: boolean;
  /** Oldest first. */
  events: number[];
  bytes: number;
  /** Those of `events` that an earlier turn stored as waiting. */
  collected: number[];
  /** Sent in place of `events`, which stay in their inbox. */
  notice?: OrgEvent;
  /** Why it is a dead letter from the start. */
  dead?: Reason;
  /** Why it joins the queue only once a person has approved it. */
  approval?: ApprovalNeed;
}

/** A key that a `wake.until` event has ended. */
export interface EndedKey {
  /** The seq of that event. Only the work of earlier events is cancelled. */
  seq: number;
  at: number;
  route: Uid;
  actor: Uid;
  key: string;
  reason: Reason;
}

/** All that a turn decided, to be committed as one. */
export interface Changes {
  /** Their earlier work is cancelled before the rest is committed. */
  endedKeys: EndedKey[];
  outcomes: Outcome[];
  wakes: NewWake[];
  memories: Map<string, Memory>;
  /** One with nothing waiting and no `dueAt` is deleted. */
  groups: Group[];
  budgetUse: BudgetUse[];
}

export function groupId({ route, key }: { route: Uid; key: string }): string {
  return `${route}:${key}`;
}

/** The key in a `groupId`, which is also a wake's `orderKey`. Undefined for no group, or the empty key. */
export function keyOfGroup(id: string | null): string | undefined {
  return id?.slice(id.indexOf(':') + 1) || undefined;
}
