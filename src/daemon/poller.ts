import { resolve } from 'node:path';
import { messageOf } from '../base/errors';
import { readTextIfPresent } from '../base/files';
import { type JsonObject, stringifyJson } from '../base/json';
import { oneLine } from '../base/text';
import type { WorkLoop } from '../base/work-loop';
import type { Uid } from '../graph/revision';
import type { PollResult } from '../sdk/source';
import { LeaseLost } from '../store/database';
import { pollTask } from '../store/events';
import { announce, countReceived, eventsFrom, systemEmission } from './intake';
import type { Runtime } from './runtime';
import type { LiveSource, Topology } from './topology';

export const FAILURES_UNTIL_UNHEALTHY = 5;
const POLL_TIMEOUT_MS = 10 * 60_000;
const RETRY_MS = { first: 1000, longest: 60_000 };

/** Polls one source, one poll at a time. */
class Poller {
  readonly #runtime: Runtime;
  readonly #loop: WorkLoop;
  #source: LiveSource;
  #nextAt = 0;
  #abort: AbortController | undefined;

  constructor(runtime: Runtime, source: LiveSource) {
    this.#runtime = runtime;
    this.#source = source;
    this.#loop = runtime.faults.loop(`Cannot poll ${source.name}`, () => this.#step(), { stalls: false });
  }

  /** An untouched source keeps its timer; a changed one is polled at once. */
  update(source: LiveSource): void {
    if (source.instance !== this.#source.instance) this.#abort?.abort();
    if (source.instance !== this.#source.instance || source.intervalMs !== this.#source.intervalMs) this.#nextAt = 0;
    this.#source = source;
    this.#loop.trigger();
  }

  trigger(): void {
    // Without the lease, what it finds cannot be stored.
    if (!this.#runtime.store.database.holds(pollTask(this.#source.uid))) this.#abort?.abort();
    this.#loop.trigger();
  }

  stop(): Promise<void> {
    this.#abort?.abort();
    return this.#loop.stop();
  }

  async #step(): Promise<number | undefined> {
    const { store, clock, activity, instanceTracker } = this.#runtime;
    const source = this.#source;
    if (!store.database.holds(pollTask(source.uid))) {
      this.#nextAt = 0;
      return undefined;
    }
    if (clock.now() < this.#nextAt) return this.#nextAt;

    const health = activity.source(source.uid);
    const abort = new AbortController();
    const timedOut = new Error('the poll took more than 10 minutes');
    const cancel = clock.after(POLL_TIMEOUT_MS, () => abort.abort(timedOut));
    this.#abort = abort;
    health.lastPollAt = clock.now();
    let nextAt: number;
    try {
      const result = await instanceTracker.during([source.instance], () => this.#poll(source, abort.signal));
      this.#judge(source, result.problem);
      nextAt = result.nextAt ?? clock.now() + (source.intervalMs ?? Number.POSITIVE_INFINITY);
    } catch (error) {
      if ((abort.signal.aborted && abort.signal.reason !== timedOut) || error instanceof LeaseLost) return undefined;
      this.#judge(source, messageOf(abort.signal.reason ?? error));
      const longest = Math.max(RETRY_MS.longest, source.intervalMs ?? 0);
      nextAt = clock.now() + Math.min(RETRY_MS.first * 2 ** Math.min(health.failures - 1, 30), longest);
    } finally {
      cancel();
    }
    if (source.instance === this.#source.instance) this.#nextAt = nextAt;
    health.nextPollAt = Number.isFinite(nextAt) ? nextAt : undefined;
    return this.#nextAt;
  }

  async #poll(source: LiveSource, signal: AbortSignal): Promise<PollResult> {
    const { events } = this.#runtime.store;
    const saved = await events.cursor(source.uid);
    const isCurrent = saved?.scope === source.scope;
    const position = saved ? (isCurrent ? saved.position : undefined) : this.#inherited(source);
    const before = stringifyJson(position ?? null);
    const result = (await source.instance.poll?.(position, signal)) ?? { events: [], cursor: position };
    signal.throwIfAborted();
    if (isCurrent && result.events.length === 0 && stringifyJson(result.cursor ?? null) === before) {
      // Nothing to commit; but a source that asks to be polled again at once must not starve the event loop.
      await new Promise(setImmediate);
      return result;
    }
    const found = await eventsFrom(this.#runtime, source, result.events);
    countReceived(
      this.#runtime,
      source,
      await events.appendPolled(source.uid, found, saved, { scope: source.scope, position: result.cursor }),
    );
    return result;
  }

  /** Where OrgLoop 0.7.9 had got to, so that moving from it replays no history. */
  #inherited({ name, instance }: LiveSource): unknown {
    const { projectDir, topology } = this.#runtime;
    const { store, dir = '.orgloop/checkpoints' } = topology?.settings.checkpoint ?? {};
    if (!instance.adopt || store === 'memory') return undefined;
    const file = resolve(projectDir, dir, 'checkpoints', `${name}.json`);
    try {
      const { checkpoint, updated_at } = JSON.parse(readTextIfPresent(file) || '{}') as JsonObject;
      return typeof checkpoint === 'string' ? instance.adopt(checkpoint, String(updated_at)) : undefined;
    } catch (error) {
      throw new Error(`Cannot take over ${file}: ${messageOf(error)}. Repair it, or delete it to start from now.`);
    }
  }

  #judge({ uid, name }: LiveSource, problem: string | undefined): void {
    const { activity, daemonLog, secrets, clock } = this.#runtime;
    const health = activity.source(uid);
    if (problem === undefined) {
      if (health.failures >= FAILURES_UNTIL_UNHEALTHY)
        daemonLog.note('source.circuit_close', { source: name, result: 'healthy' });
      Object.assign(health, { failures: 0, lastError: undefined, lastGoodPollAt: clock.now() });
      return;
    }
    const error = oneLine(secrets.redact(problem), 1000);
    health.lastError = error;
    health.errors++;
    daemonLog.report('system.error', `source.${name}`, error, { source: name });
    if (++health.failures !== FAILURES_UNTIL_UNHEALTHY) return;
    daemonLog.note('source.circuit_open', { source: name, result: 'unhealthy', error });
    void announce(this.#runtime, systemEmission('source.unhealthy', { source: name, error }));
  }
}

/** Keeps a poller running for each source that is polled. */
export class Pollers {
  readonly #runtime: Runtime;
  readonly #pollers = new Map<Uid, Poller>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  follow({ sources }: Topology): void {
    const polled = new Map(
      [...sources.values()].filter(({ intake }) => intake.poll).map((source) => [source.uid, source]),
    );
    for (const [uid, poller] of this.#pollers) {
      if (polled.has(uid)) continue;
      this.#pollers.delete(uid);
      void poller.stop();
      this.#runtime.store.database.release(pollTask(uid));
    }
    for (const [uid, source] of polled) {
      if (!this.#pollers.has(uid)) this.#pollers.set(uid, new Poller(this.#runtime, source));
      this.#pollers.get(uid)?.update(source);
    }
  }

  trigger(): void {
    for (const poller of this.#pollers.values()) poller.trigger();
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#pollers.values()].map((poller) => poller.stop()));
  }
}
