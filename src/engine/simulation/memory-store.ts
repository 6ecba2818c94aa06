import type { Spent } from '../../base/budget';
import { obtain } from '../../base/collections';
import type { Uid } from '../../graph/revision';
import { type BudgetUse, type Changes, type Group, groupId, type Memory, type WaitingEvent } from '../../graph/turn';
import type { RoutingStore } from '../routing-store';
import type { MemoryQueues } from './memory-queues';
import { Timetable } from './timetable';

/** The events of one group, by `seq`. Those before `head` have been taken. */
interface WaitingEvents {
  events: WaitingEvent[];
  head: number;
}

const FEWEST_SWEPT = 4096;

/** What the store does for the engine, in memory. It keeps no event, and nothing of work that has finished. */
export class MemoryStore implements RoutingStore {
  readonly #memories = new Map<string, Memory>();
  readonly #groups = new Map<string, Group>();
  readonly #waiting = new Map<string, WaitingEvents>();
  readonly #budgetUse = new Map<Uid, BudgetUse>();
  readonly #groupTimes = new Map<Uid, Timetable<string>>();
  readonly #routeTimes = new Timetable<Uid>();
  readonly #queues: MemoryQueues;
  readonly #resumedAt = new Map<Uid, number>();
  #paused: ReadonlySet<Uid> = new Set();
  #sweepAtSize = FEWEST_SWEPT;

  constructor(queues: MemoryQueues) {
    this.#queues = queues;
  }

  async recall(keys: string[]): Promise<Map<string, Memory>> {
    const found = new Map<string, Memory>();
    for (const key of keys) {
      const memory = this.#memories.get(key);
      if (memory) found.set(key, memory);
    }
    return found;
  }

  async groups(ids: string[]): Promise<Group[]> {
    return present(ids, this.#groups);
  }

  async dueRoutes(now: number, limit: number): Promise<Uid[]> {
    return this.#routeTimes.due(now, limit);
  }

  async dueGroups(route: Uid, now: number, limit: number): Promise<Group[]> {
    return present(this.#groupTimes.get(route)?.due(now, limit) ?? [], this.#groups);
  }

  async waiting(route: Uid, key: string, limit: number): Promise<WaitingEvent[]> {
    const list = this.#waiting.get(groupId({ route, key }));
    return list?.events.slice(list.head, list.head + limit) ?? [];
  }

  /** Nothing is applied during a simulation, so the values that were worked out at admission still hold. */
  async configValues(_route: Uid, events: readonly WaitingEvent[]): Promise<Map<number, string>> {
    return new Map(events.map(({ seq, configValues = '' }) => [seq, configValues]));
  }

  async strangers(events: readonly WaitingEvent[]): Promise<Map<number, string | undefined>> {
    return new Map(events.map(({ seq, stranger }) => [seq, stranger]));
  }

  /** No route is removed during a simulation. */
  async lastSpec(): Promise<undefined> {
    return undefined;
  }

  async lastPausedAt(nodes: readonly Uid[], now: number): Promise<number | undefined> {
    if (nodes.some((uid) => this.#paused.has(uid))) return now;
    const times = present(nodes, this.#resumedAt);
    return times.length > 0 ? Math.max(...times) : undefined;
  }

  setPaused(paused: ReadonlySet<Uid>, now: number): void {
    for (const uid of this.#paused) if (!paused.has(uid)) this.#resumedAt.set(uid, now);
    this.#paused = new Set(paused);
  }

  async budgetUse(routes: Uid[]): Promise<BudgetUse[]> {
    return present(routes, this.#budgetUse);
  }

  async queued(route: Uid): Promise<number> {
    return this.#queues.sizeOf(route);
  }

  async starts(route: Uid): Promise<Spent> {
    return this.#queues.startsOf(route);
  }

  async isBackedUp(group: string): Promise<boolean> {
    return this.#queues.isBackedUp(group);
  }

  /** When a group is next due. */
  get nextAt(): number | undefined {
    return this.#routeTimes.nextAt;
  }

  /** The groups in which events wait. */
  get occupied(): Group[] {
    return [...this.#groups.values()].filter(({ waiting }) => waiting > 0);
  }

  commit({ endedKeys, outcomes, wakes, memories, groups, budgetUse }: Changes, now: number): void {
    for (const ended of endedKeys) this.#waiting.delete(groupId(ended));
    for (const { route, key = '', collected } of wakes) {
      const list = collected.length > 0 ? this.#waiting.get(groupId({ route, key })) : undefined;
      if (list) removeEvents(list, collected);
    }
    for (const { state, route, key = '', stored, transformed, at, configValues, stranger } of outcomes) {
      if (state !== 'waiting') continue;
      const { events, head } = obtain(
        this.#waiting,
        groupId({ route, key }),
        (): WaitingEvents => ({ events: [], head: 0 }),
      );
      // An event that was deferred arrives here after later ones, and belongs before them.
      const position = Math.max(head, events.findLastIndex(({ seq }) => seq < stored.seq) + 1);
      events.splice(position, 0, {
        seq: stored.seq,
        at,
        bytes: transformed?.json.length ?? stored.bytes,
        configValues,
        stranger,
      });
    }
    for (const [key, memory] of memories) this.#memories.set(key, memory);
    if (this.#memories.size >= this.#sweepAtSize) this.#forgetExpired(now);
    for (const group of groups) this.#put(group);
    for (const each of budgetUse) {
      this.#budgetUse.set(each.route, each);
      this.#setTimer(each.route);
    }
  }

  /** What `orgloop run` does. */
  run(route: Uid, now: number): void {
    for (const group of this.occupied) if (group.route === route) this.#put({ ...group, runAt: now, dueAt: 0 });
    this.#setTimer(route);
  }

  /** Empties an inbox, and gives the events that were in it. */
  drain(route: Uid, key: string): number[] {
    const id = groupId({ route, key });
    const group = this.#groups.get(id);
    const list = this.#waiting.get(id);
    if (group) this.#put({ ...group, waiting: 0, dueAt: undefined });
    this.#setTimer(route);
    return list?.events.slice(list.head).map(({ seq }) => seq) ?? [];
  }

  #put(group: Group): void {
    const id = groupId(group);
    if (group.waiting === 0) this.#waiting.delete(id);
    if (group.waiting === 0 && group.dueAt === undefined) this.#groups.delete(id);
    else this.#groups.set(id, group);
    obtain(this.#groupTimes, group.route, () => new Timetable()).set(id, group.dueAt);
  }

  #setTimer(route: Uid): void {
    const first = this.#groupTimes.get(route)?.nextAt;
    this.#routeTimes.set(route, first === undefined ? first : Math.max(first, this.#budgetUse.get(route)?.freeAt ?? 0));
  }

  #forgetExpired(now: number): void {
    for (const [key, { until }] of this.#memories) if (until <= now) this.#memories.delete(key);
    this.#sweepAtSize = Math.max(FEWEST_SWEPT, 2 * this.#memories.size);
  }
}

/** `seqs` are in order, and lie near the head. The array is cut only now and then, since that moves all the others. */
function removeEvents(list: WaitingEvents, seqs: readonly number[]): void {
  const passedOver: WaitingEvent[] = [];
  for (const seq of seqs) {
    for (let event = list.events[list.head++]; event && event.seq !== seq; event = list.events[list.head++])
      passedOver.push(event);
  }
  for (const event of passedOver.reverse()) list.events[--list.head] = event;
  if (2 * list.head <= list.events.length) return;
  list.events = list.events.slice(list.head);
  list.head = 0;
}

function present<Key, Value>(keys: readonly Key[], values: ReadonlyMap<Key, Value>): Value[] {
  return keys.map((key) => values.get(key)).filter((value) => value !== undefined);
}
