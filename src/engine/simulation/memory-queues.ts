import TinyQueue from 'tinyqueue';
import type { Spent } from '../../base/budget';
import { obtain } from '../../base/collections';
import type { ApprovalVerdict } from '../../graph/approval';
import { BEHIND, type QueuedWake } from '../../graph/queue';
import { untilOf, type Wait } from '../../graph/reason';
import type { Uid } from '../../graph/revision';
import { type EndedKey, groupId, type NewWake } from '../../graph/turn';
import { Gate } from '../gate/gate';
import { nextTryAt } from '../gate/retry';
import type { Rules } from '../gate/rules';
import { Timetable } from './timetable';

/** How a simulated actor answers one attempt, and how long it takes to. */
export interface SimulatedReply {
  status: 'delivered' | 'rejected' | 'retry';
  ms: number;
  retryAfterMs?: number;
  costUsd?: number;
}

export interface SimulatedActors {
  reply(wake: NewWake, now: number): SimulatedReply;
  delivered(wake: NewWake, startedAt: number): void;
  waits(wake: NewWake, wait: Wait): void;
}

interface Entry extends QueuedWake {
  wake: NewWake;
  attempts: number;
  firstTryAt?: number;
  /** The next wake with the same key. */
  next?: Entry;
}

interface RunningEntry {
  entry: Entry;
  reply: SimulatedReply;
  endsAt: number;
}

interface RouteQueue {
  /** Without those that run, or wait for an earlier wake with their key. In the order in which the store gives them. */
  ready: TinyQueue<Entry>;
  size: number;
}

const NEVER = Number.POSITIVE_INFINITY;

/** The actors' queues in memory, a queue for each route. As in the daemon, the gate says when each wake starts. */
export class MemoryQueues {
  readonly #gate = new Gate();
  readonly #rules: Rules;
  readonly #actors: SimulatedActors;
  readonly #entries = new Set<Entry>();
  /** They are in no queue until somebody decides. */
  readonly #unapproved = new Set<NewWake>();
  readonly #queues = new Map<Uid, RouteQueue>();
  readonly #lastOfKey = new Map<string, Entry>();
  readonly #lookTimes = new Timetable<Uid>();
  /** The routes that wait for a resume, or for the end of an attempt. */
  readonly #stalled = new Set<Uid>();
  #running = byEnd([]);
  #seq = 0;
  #now = Number.NEGATIVE_INFINITY;

  constructor(rules: Rules, actors: SimulatedActors) {
    this.#rules = rules;
    this.#actors = actors;
    this.#gate.follow(rules, 0);
  }

  /** When an attempt next ends, or a wake may next start. */
  get nextAt(): number {
    return Math.min(this.#lookTimes.nextAt ?? NEVER, this.#running.peek()?.endsAt ?? NEVER);
  }

  add(wakes: readonly NewWake[], now: number): void {
    this.#now = now;
    for (const wake of wakes) {
      if (wake.dead) continue;
      if (wake.approval) this.#unapproved.add(wake);
      else this.#enqueue(wake);
    }
    for (const { route } of wakes) this.#startFrom(route);
    this.advance(now);
  }

  /** Approves or rejects all the wakes of the route that wait for that, and gives them. */
  decide(route: Uid, verdict: ApprovalVerdict, now: number): NewWake[] {
    this.#now = now;
    const wakes = [...this.#unapproved].filter((wake) => wake.route === route);
    for (const wake of wakes) {
      this.#unapproved.delete(wake);
      if (verdict === 'approved') this.#enqueue(wake);
    }
    this.#startFrom(route);
    return wakes;
  }

  /** Cancels the key's wakes, wherever they are, and gives them. */
  endKey(ended: EndedKey, now: number): NewWake[] {
    this.#now = now;
    const orderKey = groupId(ended);
    const unapproved = [...this.#unapproved].filter(({ route, key }) => route === ended.route && key === ended.key);
    for (const wake of unapproved) this.#unapproved.delete(wake);
    if (!this.#lastOfKey.delete(orderKey)) return unapproved;

    const entries = [...this.#entries].filter((entry) => entry.orderKey === orderKey);
    for (const entry of entries) this.#entries.delete(entry);
    const queue = this.#queueOf(ended.route);
    queue.size -= entries.length;
    queue.ready = inStoreOrder(queue.ready.data.filter((entry) => entry.orderKey !== orderKey));
    const attempt = this.#running.data.find(({ entry }) => entry.orderKey === orderKey);
    if (attempt) {
      this.#running = byEnd(this.#running.data.filter((each) => each !== attempt));
      this.#gate.end(attempt.entry, { kind: 'inconclusive' }, now);
      this.#gate.release(attempt.entry, false, now);
      this.#resumeStalled(now);
    }
    this.#lookTimes.set(ended.route, now);
    return [...unapproved, ...entries.map(({ wake }) => wake)];
  }

  get unapproved(): ReadonlySet<NewWake> {
    return this.#unapproved;
  }

  /** Ends and starts all that is due. Call it at each `nextAt`. */
  advance(now: number): void {
    this.#now = now;
    while (this.nextAt <= now) {
      const attempt = (this.#running.peek()?.endsAt ?? NEVER) <= now ? this.#running.pop() : undefined;
      if (attempt) {
        this.#end(attempt.entry, attempt.reply);
        this.#startFrom(attempt.entry.route);
      } else for (const route of this.#lookTimes.due(now, 1)) this.#startFrom(route);
    }
  }

  setPaused(paused: ReadonlySet<Uid>, now: number): void {
    this.#gate.paused = paused;
    this.#resumeStalled(now);
    this.advance(now);
  }

  /** Each wake that has not ended, oldest first, with the gate's reason. */
  waits(now: number): Map<NewWake, Wait | undefined> {
    return new Map(Array.from(this.#entries, (entry) => [entry.wake, this.#gate.reasonToWait(entry, now)]));
  }

  sizeOf(route: Uid): number {
    return this.#queues.get(route)?.size ?? 0;
  }

  startsOf(route: Uid): Spent {
    return this.#gate.startsOf(route, this.#now);
  }

  isBackedUp(orderKey: string): boolean {
    return this.#lastOfKey.get(orderKey)?.dueAt === BEHIND;
  }

  #enqueue(wake: NewWake): void {
    const { actor, route, key } = wake;
    const orderKey = key === undefined ? null : groupId({ route, key });
    const earlier = orderKey === null ? undefined : this.#lastOfKey.get(orderKey);
    const dueAt = earlier ? BEHIND : 0;
    const entry: Entry = { seq: this.#seq++, actor, route, queue: route, orderKey, dueAt, wake, attempts: 0 };
    const queue = this.#queueOf(route);
    queue.size++;
    this.#entries.add(entry);
    if (orderKey !== null) this.#lastOfKey.set(orderKey, entry);
    if (earlier) earlier.next = entry;
    else queue.ready.push(entry);
  }

  #startFrom(route: Uid): void {
    const queue = this.#queueOf(route);
    for (let first = queue.ready.peek(); first; first = queue.ready.peek()) {
      const wait = this.#gate.reasonToWait(first, this.#now);
      if (wait) {
        this.#actors.waits(first.wake, wait);
        this.#lookTimes.set(route, untilOf(wait));
        // Another route's success may close the actor's breaker before its time.
        if (wait.code === 'breaker' || untilOf(wait) === undefined) this.#stalled.add(route);
        return;
      }
      const newest = this.#gate.triesNewest(first.actor, route) ? takeNewestUntried(queue) : undefined;
      this.#start(newest ?? (queue.ready.pop() as Entry));
    }
    this.#lookTimes.set(route, undefined);
  }

  #start(entry: Entry): void {
    const now = this.#now;
    entry.firstTryAt ??= now;
    entry.attempts++;
    this.#gate.start(entry, now);
    const reply = this.#actors.reply(entry.wake, now);
    if (reply.ms === 0) this.#end(entry, reply);
    else this.#running.push({ entry, reply, endsAt: now + reply.ms });
  }

  #end(entry: Entry, { status, ms, retryAfterMs, costUsd }: SimulatedReply): void {
    const now = this.#now;
    if (costUsd)
      this.#gate.charge(entry.actor, { id: `${entry.seq} ${entry.attempts}`, at: now - ms, usd: costUsd }, now);
    this.#gate.end(entry, status === 'retry' ? { kind: 'failed', error: '', retryAfterMs } : { kind: 'answered' }, now);
    this.#gate.release(entry, status === 'delivered', now);
    this.#resumeStalled(now);
    if (status === 'delivered') this.#actors.delivered(entry.wake, now - ms);

    const { route, orderKey, attempts, firstTryAt = now, next } = entry;
    const queue = this.#queueOf(route);
    const policy = this.#rules.routes.get(route)?.spec.then.delivery?.retry;
    const dueAt = status === 'retry' ? nextTryAt(policy, { attempts, firstTryAt, now, retryAfterMs }, 0) : undefined;
    if (dueAt !== undefined) {
      entry.dueAt = dueAt;
      queue.ready.push(entry);
      return;
    }
    queue.size--;
    this.#entries.delete(entry);
    if (next) {
      next.dueAt = 0;
      queue.ready.push(next);
    } else if (orderKey !== null) this.#lastOfKey.delete(orderKey);
  }

  #resumeStalled(now: number): void {
    if (this.#stalled.size === 0) return;
    for (const route of this.#stalled) this.#lookTimes.set(route, now);
    this.#stalled.clear();
  }

  #queueOf(route: Uid): RouteQueue {
    return obtain(this.#queues, route, () => ({ ready: inStoreOrder([]), size: 0 }));
  }
}

function byEnd(attempts: RunningEntry[]): TinyQueue<RunningEntry> {
  return new TinyQueue(attempts, (a, b) => a.endsAt - b.endsAt || a.entry.seq - b.entry.seq);
}

function inStoreOrder(entries: Entry[]): TinyQueue<Entry> {
  return new TinyQueue(entries, (a, b) => a.dueAt - b.dueAt || a.seq - b.seq);
}

function takeNewestUntried(queue: RouteQueue): Entry | undefined {
  const { data } = queue.ready;
  const [newest] = data.filter(({ attempts }) => attempts === 0).sort((a, b) => b.seq - a.seq);
  if (newest) queue.ready = inStoreOrder(data.filter((entry) => entry !== newest));
  return newest;
}
