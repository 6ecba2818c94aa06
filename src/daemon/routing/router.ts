import type { WorkLoop } from '../../base/work-loop';
import { type Job, jobsFor, runTransforms } from '../../engine/pipeline';
import { isSlow } from '../../engine/routing';
import type { Uid } from '../../graph/revision';
import type { StoredEvent } from '../../graph/turn';
import { isKeptAsJson } from '../../store/large-events';
import type { Turn } from '../../store/turn';
import { MOST_BYTES } from '../memory';
import type { Runtime } from '../runtime';
import type { Topology } from '../topology';
import { commitTurn } from './commit-turn';
import { PendingRunner } from './pending-runner';

/** Bounds on one turn, so that requests never wait long behind it. */
const PER_TURN = { events: 256, jobs: 2000 };
/** When one commit brings this many events, more are likely to be on their way. */
const BURST = 32;

/** Takes stored events through their routes, and wakes the batches and digests that come due. */
export class Router {
  readonly #runtime: Runtime;
  readonly #loop: WorkLoop;
  readonly #pendingRunner: PendingRunner;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#loop = runtime.faults.loop('Cannot route events', async () => {
      await this.#waitForFullTurn();
      return runtime.store.turn((turn) => this.#route(turn));
    });
    this.#pendingRunner = new PendingRunner(runtime, this.#loop.trigger);
  }

  trigger(): void {
    this.#loop.trigger();
  }

  /** Routes the events that are stored by now, so that each meets the revision that was live when it came. */
  async catchUp(topology?: Topology): Promise<void> {
    const { routing } = this.#runtime.store;
    const last = (await routing.unroutedRange())?.last ?? 0;
    await this.#turnWhile(async () => ((await routing.unroutedRange())?.first ?? last + 1) <= last, topology);
  }

  /** `catchUp` for an apply that finds the daemon stopped. The earlier revision routes, and delivers nothing. */
  async routeLeftovers(prepareEarlier: () => Promise<Topology>): Promise<void> {
    const { store, daemonLog, instanceTracker } = this.#runtime;
    if (!(await store.routing.unroutedRange())) return;
    // If the earlier revision cannot run, the apply still goes ahead, since it may be what mends that.
    const earlier = await prepareEarlier().catch((error) =>
      daemonLog.report('system.warning', 'Events from before the stop are left to the new revision', error),
    );
    if (earlier)
      await this.catchUp(earlier).finally(() => instanceTracker.retire(earlier.builder.instancesNotIn(undefined)));
  }

  /** Takes turns until none of the route's groups is due. */
  async wakeDue(route: Uid): Promise<void> {
    const { store, clock } = this.#runtime;
    const now = clock.now();
    await this.#turnWhile(async () => (await store.routing.dueRoutes(now, Number.MAX_SAFE_INTEGER)).includes(route));
  }

  async stop(): Promise<void> {
    await Promise.all([this.#loop.stop(), this.#pendingRunner.stop()]);
  }

  /**
   * A turn writes a database page for each route's memories, however few events it has. So while every commit brings a
   * burst of events, the router waits until it has nearly a full turn's worth.
   */
  async #waitForFullTurn(): Promise<void> {
    const { routing, database } = this.#runtime.store;
    if (!database.sharesCommits) return;
    for (let before = 0; ; ) {
      const { first = 1, last = 0 } = (await routing.unroutedRange()) ?? {};
      const waiting = last - first + 1;
      const arrived = waiting - before;
      if (arrived < BURST || waiting + arrived > PER_TURN.events) return;
      before = waiting;
      // An empty transaction waits for the next commit of the intake, and writes nothing if there is none.
      await database.transaction(async () => {});
    }
  }

  async #turnWhile(isNeeded: () => Promise<boolean>, topology?: Topology): Promise<void> {
    while ((await isNeeded()) && (await this.#runtime.store.turn((turn) => this.#route(turn, topology))) === 0);
    this.trigger();
  }

  /**
   * One turn: matches the oldest unrouted events, runs their transforms, and commits. Returns when to take the next.
   */
  async #route(turn: Turn, topology = this.#runtime.topology): Promise<number | undefined> {
    const { topology: live, clock } = this.#runtime;
    const dueWork = await turn.dueWork();
    // Another daemon may have applied a revision that this one is still loading.
    if (topology?.routing.serial !== dueWork.serial) return undefined;
    const pendingAt = live ? this.#pendingRunner.start(dueWork.pending) : Number.POSITIVE_INFINITY;
    const unrouted = await turn.unrouted(PER_TURN.events);
    const dueAt = dueWork.dueAt ?? Number.POSITIVE_INFINITY;
    const now = clock.now();
    if (unrouted.length === 0 && dueAt > now) return Math.min(dueAt, pendingAt);

    const events: StoredEvent[] = [];
    const jobs: Job[] = [];
    let transformed = 0;
    for (const stored of unrouted) {
      if (jobs.length >= PER_TURN.jobs) break;
      events.push(stored);
      for (const job of jobsFor(topology.routing, stored)) {
        if (job.steps.length > 0) transformed += isKeptAsJson(stored) ? Number.POSITIVE_INFINITY : stored.bytes;
        const overflows = job.steps.length > 0 && transformed > MOST_BYTES.transformed;
        // An event also becomes pending when earlier ones of its route still are, or it would overtake them.
        if (overflows || isSlow(job.steps) || dueWork.pending.get(job.route.uid) === 0) {
          job.refusal ??= { action: 'defer', ms: 0, reason: { code: 'transforms_pending' } };
        }
        job.judgedAt = now;
        jobs.push(job);
      }
    }
    await runTransforms(jobs, turn);
    await commitTurn(this.#runtime, topology, turn, jobs, events);
    return 0;
  }
}
