// What recorded events would come to under two graphs. Plain data, which a plan carries.
import type { Reason } from './reason';

/** What first becomes of an event on one route. */
export interface RouteResult {
  /** `woken` at once, or `waiting` for a later wake, which it may share. */
  state: 'unmatched' | 'woken' | 'waiting' | 'unapproved' | 'pending' | 'held' | 'dropped' | 'unknown';
  actor?: string;
  reason?: Reason;
}

export interface ReplayCounts {
  wakes: number;
  /** Events that were still deferred, or waiting for a wake, when the recording ends. */
  waiting: number;
  /** Wakes that would wait for approval, if there are any. They are not among `wakes`. */
  unapproved?: number;
  /** What `wakes` would cost at the average of past runs. Absent if the actor has had none that reported a cost. */
  costUsd?: number;
  /** Events that could not be followed, and are in no wake here. */
  unknown: number;
}

/** A route or an actor, by its name after the change. A side is absent where the node does not exist. */
export interface ReplayRow {
  name: string;
  before?: ReplayCounts;
  after?: ReplayCounts;
}

/** The first of the `count` events whose result on a route changes in one way. */
export interface ReplayExample {
  route: string;
  count: number;
  event: { id: string; at: number; source: string; kind: string };
  before: RouteResult;
  after: RouteResult;
}

export interface Replay {
  events: number;
  /** When the first event came, and when the recording ends. Absent if there is none. */
  from?: number;
  until?: number;
  /** Those that any event reaches, the most changed first. */
  actors: ReplayRow[];
  routes: ReplayRow[];
  /** How many events have another result on some route. */
  changed: number;
  examples: ReplayExample[];
  /** Why results are unknown: a few routes, with the first reason on each. */
  unknown: { route: string; reason: Reason }[];
}
