import { sleep } from '../../base/clock';
import { obtain } from '../../base/collections';
import { StepMaker } from '../../engine/assemble';
import { type Job, jobFor, runTransforms } from '../../engine/pipeline';
import { PluginBuilder } from '../../engine/plugin-builder';
import { isSlow, type Route, type Step } from '../../engine/routing';
import type { Uid } from '../../graph/revision';
import { BULKY_BYTES } from '../../store/large-events';
import { type Pending, pendingTask } from '../../store/turn';
import type { FaultReporter } from '../fault-reporter';
import { largeEventPool, SMALL_BYTES, scriptPool } from '../memory';
import type { Runtime } from '../runtime';
import type { Topology } from '../topology';
import { commitTurn } from './commit-turn';

const AT_ONCE = { slow: 8, quick: 256 };
const STOP_GRACE_MS = 3000;
const AFTER_FAILURE_MS = 1000;

/**
 * Runs slow and deferred transforms outside the router's turns, a route at a time and in order, so that they delay no
 * other route. Their events stay pending in the store until the result is committed.
 */
export class PendingRunner {
  readonly #runtime: Runtime;
  readonly #onProgress: () => void;
  readonly #running = new Map<Uid, Promise<void>>();
  readonly #faultReporters = new Map<Uid, FaultReporter>();
  readonly #stopping = new AbortController();
  /** The routes that had pending events at the last look. Their leases are given up once they have none. */
  #withPending = new Set<Uid>();
  #stopped = false;

  constructor(runtime: Runtime, onProgress: () => void) {
    this.#runtime = runtime;
    this.#onProgress = onProgress;
  }

  /** Starts on the routes whose first pending event is due, and returns when the next of the others is. */
  start(routes: ReadonlyMap<Uid, number>): number {
    const { clock, store, faults, topology } = this.#runtime;
    for (const route of this.#withPending) {
      if (routes.has(route)) continue;
      store.database.release(pendingTask(route));
      this.#faultReporters.get(route)?.clear();
      this.#faultReporters.delete(route);
    }
    if (this.#withPending.size + routes.size > 0) this.#withPending = new Set(routes.keys());
    let nextAt = Number.POSITIVE_INFINITY;
    for (const [route, dueAt] of routes) {
      if (this.#running.has(route) || this.#stopping.signal.aborted) continue;
      if (dueAt > clock.now()) nextAt = Math.min(nextAt, dueAt);
      else if (store.database.holds(pendingTask(route))) {
        const faultReporter = obtain(this.#faultReporters, route, () =>
          faults.reporter(`Cannot run the transforms of ${topology?.routing.routes.get(route)?.name}`),
        );
        const run = this.#runBatch(route).then(faultReporter.clear, (error) => {
          faultReporter.failed(error);
          return sleep(clock, AFTER_FAILURE_MS, this.#stopping.signal);
        });
        this.#running.set(route, run.then(() => void this.#running.delete(route)).then(this.#onProgress));
      }
    }
    return nextAt;
  }

  /** What does not finish in time stays pending, and runs again at the next start. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    const finished = new AbortController();
    void Promise.all(this.#running.values()).then(() => finished.abort());
    await sleep(this.#runtime.clock, STOP_GRACE_MS, finished.signal);
    this.#stopped = true;
  }

  /** Large events are read only once there is memory for them, which is given back after the commit. */
  async #runBatch(uid: Uid): Promise<void> {
    let giveBack: (() => void) | undefined;
    await this.#runAndCommit(uid, async (bytes, slow) => {
      if (bytes < (slow ? BULKY_BYTES : SMALL_BYTES)) return;
      const pool = slow ? scriptPool : largeEventPool;
      await pool.take(bytes, { urgent: true });
      giveBack = () => pool.give(bytes);
    }).finally(() => giveBack?.());
  }

  async #runAndCommit(uid: Uid, reserve: (bytes: number, slow: boolean) => Promise<void>): Promise<void> {
    const { store, clock, instanceTracker } = this.#runtime;
    const topology = this.#runtime.topology as Topology;
    const route = topology.routing.routes.get(uid);
    if (!route) throw new Error(`route ${uid} has pending events, but is not in the graph`);
    const earlier = new PluginBuilder(topology.builder.dependencies, topology.builder);
    const current = route.steps.map(({ transform }) => transform);
    const { pending, jobs } = await instanceTracker.during(current, async () => {
      const slow = isSlow(route.steps);
      const limit = slow ? AT_ONCE.slow : AT_ONCE.quick;
      const read = await store.routing.pending(uid, clock.now(), limit, (bytes) => reserve(bytes, slow));
      const made = await this.#jobsOf(read, route, earlier);
      await runTransforms(made, store.routing);
      return { pending: read, jobs: made };
    });
    try {
      // A script that the stop cut short has not failed, and must not be judged by `on_error`.
      if (this.#stopped) return;
      await store.turn(async (turn) => {
        const live = this.#runtime.topology as Topology;
        const target = live.routing.routes.get(uid);
        if (!target || (await turn.dueWork()).serial !== live.routing.serial) return;
        const open = await turn.stillPending(uid, pending);
        const settled = jobs.filter(({ stored }) => open.has(stored)).map((job) => ({ ...job, route: target }));
        await commitTurn(this.#runtime, live, turn, settled, []);
      });
    } finally {
      instanceTracker.retire(earlier.instancesNotIn(topology.builder));
    }
  }

  /** Each event goes through the transforms of the revision that matched it, even if an apply has changed them since. */
  async #jobsOf(pending: readonly Pending[], route: Route, earlier: PluginBuilder): Promise<Job[]> {
    const chains = new Map<number, Step[]>();
    const jobs: Job[] = [];
    for (const { stored, serial, dueAt, released, steps } of pending) {
      if (serial < route.since && !chains.has(serial))
        chains.set(serial, await this.#stepsAt(route.uid, serial, earlier));
      const job = { ...jobFor(stored, route, serial), now: Math.max(stored.at, dueAt), released };
      job.earlier = steps;
      job.judgedAt = this.#runtime.clock.now();
      job.steps = chains.get(serial) ?? route.steps;
      const [fault] = chains.has(serial) ? earlier.faults : [];
      if (fault)
        job.refusal = {
          action: 'hold',
          reason: { code: 'cannot_run', address: fault.address, serial, text: fault.message },
        };
      jobs.push(job);
    }
    return jobs;
  }

  async #stepsAt(route: Uid, serial: number, builder: PluginBuilder): Promise<Step[]> {
    const { revisions } = this.#runtime.store;
    const [{ spec }, revision] = await Promise.all([revisions.routeAt(route, serial), revisions.transformsAt(serial)]);
    return new StepMaker(revision, builder).of(spec.transforms, builder.resolve(spec)?.transforms);
  }
}
