// A wake's place in its actor's queue, as the store keeps it and the gate judges it.
import type { Uid } from './revision';

/** The `dueAt` of a wake that waits for an earlier one with the same key. */
export const BEHIND = Number.MAX_SAFE_INTEGER;

/**
 * Every new wake goes into its actor's main queue. When a route is paused or has limits of its own, its wakes move to
 * a queue that has the route's uid, so that they do not stand in the way of the actor's other wakes.
 */
export const MAIN_QUEUE: Uid = -1;

export interface QueuedWake {
  seq: number;
  actor: Uid;
  route: Uid;
  /** `MAIN_QUEUE`, or the uid of its route. */
  queue: Uid;
  /** The `groupId` of its route and key. Wakes that share one run one at a time, in order. */
  orderKey: string | null;
  /** 0 when it is due, the time of its next attempt after a failure, or `BEHIND`. */
  dueAt: number;
}
