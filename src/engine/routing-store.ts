import type { Spent } from '../base/budget';
import type { OrgEvent } from '../graph/event';
import type { Uid } from '../graph/revision';
import type { RouteSpec } from '../graph/specs';
import type { BudgetUse, Group, Memory, StoredEvent, WaitingEvent } from '../graph/turn';

/**
 * What the engine may ask during a turn, of the database or of a simulation's memory. Nothing else changes the answers
 * while the turn lasts.
 */
export interface RoutingStore {
  recall(keys: string[]): Promise<Map<string, Memory>>;
  /** By `groupId`. */
  groups(ids: string[]): Promise<Group[]>;
  /** The routes that have a due group and the budget to wake it. */
  dueRoutes(now: number, limit: number): Promise<Uid[]>;
  /** Longest overdue first. */
  dueGroups(route: Uid, now: number, limit: number): Promise<Group[]>;
  /** Oldest first. */
  waiting(route: Uid, key: string, limit: number): Promise<WaitingEvent[]>;
  /** By `seq`, what `valuesOf` gives for each of these waiting events, as the route's transforms left it. */
  configValues(
    route: Uid,
    events: readonly WaitingEvent[],
    valuesOf: (event: OrgEvent) => string,
  ): Promise<Map<number, string>>;
  /** By `seq`, what `strangerIn` gives for each of these waiting events, as it arrived. */
  strangers(
    events: readonly WaitingEvent[],
    strangerIn: (arrived: Pick<StoredEvent, 'source' | 'event'>) => string | undefined,
  ): Promise<Map<number, string | undefined>>;
  /** A removed route as it last was. */
  lastSpec(route: Uid): Promise<RouteSpec | undefined>;
  /** The latest time at which one of these routes and actors was paused, which is `now` if one still is. */
  lastPausedAt(nodes: readonly Uid[], now: number): Promise<number | undefined>;
  budgetUse(routes: Uid[]): Promise<BudgetUse[]>;
  /** How many wakes are queued on the route, counting no further than `upTo`. */
  queued(route: Uid, actor: Uid, upTo: number): Promise<number>;
  /** When the actor took the route's latest wakes. */
  starts(route: Uid): Promise<Spent>;
  /** Whether one of the group's wakes is queued behind another. By `groupId`. */
  isBackedUp(group: string): Promise<boolean>;
}
