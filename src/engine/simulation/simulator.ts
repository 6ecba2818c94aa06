import type { ApprovalVerdict } from '../../graph/approval';
import type { Wait } from '../../graph/reason';
import type { Uid } from '../../graph/revision';
import type { Changes, EndedKey, NewWake, StoredEvent } from '../../graph/turn';
import { type Job, jobsFor, runTransforms } from '../pipeline';
import type { Routing } from '../routing';
import { takeTurn } from '../turn';
import { Deferrals } from './deferrals';
import { MemoryQueues, type SimulatedReply } from './memory-queues';
import { MemoryStore } from './memory-store';
import type { SimulatedGraph } from './simulated-graph';

export interface Observer {
  /** May give a job other steps, before its transforms first run. */
  prepare?(job: Job): void;
  /** Told of all that each turn decided. */
  observe(changes: Changes): void;
  /** Told of each wake that its actor has taken. The `events` of an inbox's notice are those that it then drained. */
  delivered(wake: NewWake, startedAt: number): void;
  /** Told each time that the gate holds back the first wake of a route's queue. */
  waits?(wake: NewWake, wait: Wait): void;
  /** Told of each key that ends, before the rest of that turn, with the wakes that this cancels. */
  keyEnded?(ended: EndedKey, cancelled: NewWake[]): void;
  /** How the actor answers an attempt. By default it takes the wake at once. */
  reply?(wake: NewWake, now: number): SimulatedReply;
}

export const TAKEN_AT_ONCE: SimulatedReply = { status: 'delivered', ms: 0 };

/**
 * Drives the engine and its gate as the daemon does, on a time that jumps from one event or timer to the next.
 * Its actors drain their inboxes when told of them, and cause no events.
 */
export class Simulator {
  readonly #queues: MemoryQueues;
  readonly #store: MemoryStore;
  readonly #routing: Routing;
  readonly #unresolved: SimulatedGraph['unresolved'];
  readonly #observer: Observer;
  readonly #deferrals = new Deferrals();
  #now = Number.NEGATIVE_INFINITY;

  constructor({ routing, actors, unresolved }: SimulatedGraph, observer: Observer) {
    this.#unresolved = unresolved;
    this.#routing = routing;
    this.#observer = observer;
    this.#queues = new MemoryQueues(
      { routes: routing.routes, actors },
      {
        reply: (wake, now) => observer.reply?.(wake, now) ?? TAKEN_AT_ONCE,
        waits: (wake, wait) => observer.waits?.(wake, wait),
        delivered: (wake, startedAt) => {
          if (wake.notice) wake.events = this.#store.drain(wake.route, wake.key ?? '');
          observer.delivered(wake, startedAt);
        },
      },
    );
    this.#store = new MemoryStore(this.#queues);
  }

  /** Takes in events, oldest first. The more there are at once, the fewer calls their transforms need. */
  async feed(events: readonly StoredEvent[]): Promise<void> {
    const jobs: Job[] = [];
    for (const stored of events) for (const job of jobsFor(this.#routing, stored)) jobs.push(job);
    for (const job of jobs) {
      const missing = this.#unresolved.get(job.route.uid);
      if (missing) job.refusal ??= { action: 'hold', reason: { code: 'unresolved', variables: missing } };
      if (!job.refusal) this.#observer.prepare?.(job);
    }
    await runTransforms(jobs, this.#store);
    for (let first = 0, end = 0; first < jobs.length; first = end) {
      const { now } = jobs[first] as Job;
      while (jobs[end]?.now === now) end++;
      if (this.#nextAt <= now) await this.advance(now);
      await this.#turn(now, jobs.slice(first, end));
    }
    await this.advance(this.#now);
  }

  /** Lets time pass until then; by default, until nothing more would happen by itself. */
  async advance(until: number = Number.MAX_SAFE_INTEGER): Promise<void> {
    for (let at = this.#nextAt; at <= until; at = this.#nextAt) {
      this.#now = Math.max(at, this.#now);
      this.#queues.advance(this.#now);
      const jobs = this.#deferrals.takeDue(this.#now);
      if (jobs.length > 0) await runTransforms(jobs, this.#store);
      await this.#turn(this.#now, jobs);
    }
  }

  /** What `orgloop run` does, at that time. */
  async run(route: Uid, at: number): Promise<void> {
    await this.advance(at);
    this.#now = Math.max(this.#now, at);
    this.#store.run(route, this.#now);
    await this.advance(this.#now);
  }

  /** What `orgloop approve` or `orgloop reject` does, at that time, to each wake of the route that waits for it. */
  async decide(route: Uid, verdict: ApprovalVerdict, at: number): Promise<NewWake[]> {
    await this.advance(at);
    this.#now = Math.max(this.#now, at);
    const wakes = this.#queues.decide(route, verdict, this.#now);
    await this.advance(this.#now);
    return wakes;
  }

  /** The wakes that wait for approval. */
  get unapproved(): ReadonlySet<NewWake> {
    return this.#queues.unapproved;
  }

  /** What `orgloop pause` and `orgloop resume` do, at that time. `paused` has all that is paused from then on. */
  async setPaused(paused: ReadonlySet<Uid>, at: number): Promise<void> {
    await this.advance(at);
    this.#now = Math.max(this.#now, at);
    this.#store.setPaused(paused, this.#now);
    this.#queues.setPaused(paused, this.#now);
    await this.advance(this.#now);
  }

  /** The wakes that are still queued, and why each waits. Time must have been advanced to `at`. */
  queued(at: number = this.#now): Map<NewWake, Wait | undefined> {
    return this.#queues.waits(at);
  }

  /** By route, how many events are still deferred, wait for a wake, or are part of one that is queued. */
  backlog(): Map<Uid, number> {
    const counts = new Map<Uid, number>();
    const add = (route: Uid, count: number): unknown => counts.set(route, (counts.get(route) ?? 0) + count);
    for (const { route } of this.#deferrals.jobs) add(route.uid, 1);
    for (const { route, waiting } of this.#store.occupied) add(route, waiting);
    for (const { route, events, notice } of this.queued().keys()) if (!notice) add(route, events.length);
    return counts;
  }

  get #nextAt(): number {
    return Math.min(this.#store.nextAt ?? Number.POSITIVE_INFINITY, this.#deferrals.nextAt, this.#queues.nextAt);
  }

  async #turn(at: number, jobs: readonly Job[]): Promise<void> {
    this.#now = Math.max(this.#now, at);
    const changes = await takeTurn(this.#routing, this.#store, this.#now, jobs);
    this.#store.commit(changes, this.#now);
    this.#deferrals.remembered(changes.memories.keys());
    for (const [index, { dueAt }] of changes.outcomes.entries()) this.#deferrals.settle(jobs[index] as Job, dueAt);
    for (const ended of changes.endedKeys) {
      const cancelled = this.#queues.endKey(ended, this.#now);
      this.#observer.keyEnded?.(ended, cancelled);
    }
    this.#observer.observe(changes);
    this.#queues.add(changes.wakes, this.#now);
  }
}
