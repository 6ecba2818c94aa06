import type { Uid } from '../../graph/revision';
import type { Changes, StoredEvent } from '../../graph/routing-store';
import { type Job, jobsFor, runTransforms } from '../pipeline';
import type { Routing } from '../routing';
import { takeTurn } from '../turn';
import { Deferrals } from './deferrals';
import { MemoryStore } from './memory-store';
import type { SimulatedGraph } from './simulated-graph';

export interface Observer {
  /** May give a job other steps, before its transforms first run. */
  prepare?(job: Job): void;
  /** Told of all that each turn decided. The `events` of an inbox's notice are those that its actor then drained. */
  observe(changes: Changes): void;
}

/**
 * Drives the engine as the daemon does, on a time that jumps from one event or timer to the next.
 * Its actors answer at once, drain their inboxes when told of them, and cause no events.
 */
export class Simulator {
  readonly #store = new MemoryStore();
  readonly #routing: Routing;
  readonly #unresolved: SimulatedGraph['unresolved'];
  readonly #observer: Observer;
  readonly #deferrals = new Deferrals();
  #now = Number.NEGATIVE_INFINITY;

  constructor({ routing, unresolved }: SimulatedGraph, observer: Observer) {
    this.#unresolved = unresolved;
    this.#routing = routing;
    this.#observer = observer;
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
      const now = Math.max(at, this.#now);
      const jobs = this.#deferrals.takeDue(now);
      if (jobs.length > 0) await runTransforms(jobs, this.#store);
      await this.#turn(now, jobs);
    }
  }

  /** What `orgloop run` does, at that time. */
  async run(route: Uid, at: number): Promise<void> {
    await this.advance(at);
    this.#now = Math.max(this.#now, at);
    this.#store.run(route, this.#now);
    await this.advance(this.#now);
  }

  /** By route, how many events are still deferred or wait for a wake. */
  backlog(): Map<Uid, number> {
    const counts = new Map<Uid, number>();
    const add = (route: Uid, count: number): unknown => counts.set(route, (counts.get(route) ?? 0) + count);
    for (const { route } of this.#deferrals.jobs) add(route.uid, 1);
    for (const { route, waiting } of this.#store.occupied) add(route, waiting);
    return counts;
  }

  get #nextAt(): number {
    return Math.min(this.#store.nextAt ?? Number.POSITIVE_INFINITY, this.#deferrals.nextAt);
  }

  async #turn(at: number, jobs: readonly Job[]): Promise<void> {
    this.#now = Math.max(this.#now, at);
    const changes = await takeTurn(this.#routing, this.#store, this.#now, jobs);
    this.#store.commit(changes, this.#now);
    this.#deferrals.remembered(changes.memories.keys());
    for (const [index, { dueAt }] of changes.outcomes.entries()) this.#deferrals.settle(jobs[index] as Job, dueAt);
    for (const wake of changes.wakes) if (wake.notice) wake.events = this.#store.drain(wake.route, wake.key ?? '');
    this.#observer.observe(changes);
  }
}
