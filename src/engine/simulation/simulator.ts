import type { Changes, StoredEvent } from '../../graph/ledger';
import type { Uid } from '../../graph/revision';
import { type Job, jobsFor, runTransforms } from '../pipeline';
import type { Routing } from '../routing';
import { takeTurn } from '../turn';
import { Deferrals } from './deferrals';
import { MemoryLedger } from './ledger';
import type { Stage } from './stage';

export interface Audience {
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
  readonly #ledger = new MemoryLedger();
  readonly #routing: Routing;
  readonly #unresolved: Stage['unresolved'];
  readonly #audience: Audience;
  readonly #deferrals = new Deferrals();
  #now = Number.NEGATIVE_INFINITY;

  constructor({ routing, unresolved }: Stage, audience: Audience) {
    this.#unresolved = unresolved;
    this.#routing = routing;
    this.#audience = audience;
  }

  /** Takes in events, oldest first. The more there are at once, the fewer calls their transforms need. */
  async feed(events: readonly StoredEvent[]): Promise<void> {
    const jobs: Job[] = [];
    for (const stored of events) for (const job of jobsFor(this.#routing, stored)) jobs.push(job);
    for (const job of jobs) {
      const missing = this.#unresolved.get(job.route.uid);
      if (missing) job.refusal ??= { action: 'hold', reason: { code: 'unresolved', variables: missing } };
      if (!job.refusal) this.#audience.prepare?.(job);
    }
    await runTransforms(jobs, this.#ledger);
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
      if (jobs.length > 0) await runTransforms(jobs, this.#ledger);
      await this.#turn(now, jobs);
    }
  }

  /** What `orgloop run` does, at that time. */
  async run(route: Uid, at: number): Promise<void> {
    await this.advance(at);
    this.#now = Math.max(this.#now, at);
    this.#ledger.run(route, this.#now);
    await this.advance(this.#now);
  }

  /** By route, how many events are still deferred or wait for a wake. */
  backlog(): Map<Uid, number> {
    const counts = new Map<Uid, number>();
    const add = (route: Uid, count: number): unknown => counts.set(route, (counts.get(route) ?? 0) + count);
    for (const { route } of this.#deferrals.jobs) add(route.uid, 1);
    for (const { route, waiting } of this.#ledger.occupied) add(route, waiting);
    return counts;
  }

  get #nextAt(): number {
    return Math.min(this.#ledger.nextAt ?? Number.POSITIVE_INFINITY, this.#deferrals.nextAt);
  }

  async #turn(at: number, jobs: readonly Job[]): Promise<void> {
    this.#now = Math.max(this.#now, at);
    const changes = await takeTurn(this.#routing, this.#ledger, this.#now, jobs);
    this.#ledger.commit(changes, this.#now);
    this.#deferrals.remembered(changes.memories.keys());
    for (const [index, { dueAt }] of changes.outcomes.entries()) this.#deferrals.settle(jobs[index] as Job, dueAt);
    for (const wake of changes.wakes) if (wake.notice) wake.events = this.#ledger.drain(wake.route, wake.key ?? '');
    this.#audience.observe(changes);
  }
}
