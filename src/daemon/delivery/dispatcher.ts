import { setMaxListeners } from 'node:events';
import type { Cancel } from '../../base/clock';
import { distinct } from '../../base/collections';
import { TransientMap } from '../../base/transient-map';
import type { WorkLoop } from '../../base/work-loop';
import type { RunningWake } from '../../engine/gate/former-attempts';
import { type ActorState, Gate } from '../../engine/gate/gate';
import type { Reason, Wait } from '../../graph/reason';
import type { Uid } from '../../graph/revision';
import { deliveryTask } from '../../store/wakes';
import type { ToolListener } from '../runs/tool-listener';
import type { Runtime } from '../runtime';
import type { Topology } from '../topology';
import { ActorQueue, type Shared } from './actor-queue';
import { type AskRunning, OtherNodes } from './other-nodes';
import { answerQuery, loadStarts, type WaitQuery } from './waits';
import type { WakeDelivery } from './wake-delivery';
import { WakeTemplates } from './wake-templates';

/** How long attempts that are not runs get to finish by themselves. */
const GRACE_MS = { replaced: 2000, stop: 10_000 };
const STOPPED = 'the daemon stopped';

/** Keeps a queue running for each actor, and owns the gate that they all ask. */
export class Dispatcher {
  readonly #shared: Shared;
  readonly #queues = new Map<Uid, ActorQueue>();
  readonly #stopping = new AbortController();
  readonly #pauses: WorkLoop;
  #lastRead: Promise<unknown> = Promise.resolve();

  constructor(runtime: Runtime, tools: ToolListener, askRunning: AskRunning) {
    const { signal } = this.#stopping;
    setMaxListeners(0, signal);
    const gate = new Gate();
    const rescanAll = (): void => this.trigger();
    this.#shared = {
      runtime,
      gate,
      templates: new WakeTemplates(runtime),
      tools,
      otherNodes: new OtherNodes(runtime, gate, askRunning, rescanAll),
      deliveries: new TransientMap(),
      bytes: 0,
      startsWakes: true,
      stopping: signal,
      rescanAll,
    };
    this.#pauses = runtime.faults.loop('Cannot read what is paused', () => this.readPauses().then(() => undefined));
  }

  follow({ actors, routing }: Topology): void {
    const { runtime, gate, templates, otherNodes } = this.#shared;
    templates.forget();
    const hasMovedWork = gate.follow({ actors, routes: routing.routes }, runtime.clock.now());
    // A daemon that has only now started cannot know what the latest apply moved.
    if (hasMovedWork || this.#queues.size === 0) otherNodes.ask();
    for (const [uid, queue] of this.#queues) {
      if (actors.has(uid)) continue;
      this.#queues.delete(uid);
      void queue.stop();
      runtime.store.database.release(deliveryTask(uid));
    }
    for (const [uid, actor] of actors) {
      if (!this.#queues.has(uid)) this.#queues.set(uid, new ActorQueue(this.#shared, actor));
      this.#queues.get(uid)?.update(actor);
    }
    // Requests that hang on an actor's old address would keep its backlog from the new one.
    for (const delivery of this.#deliveries) {
      if (delivery.isOutdated && !delivery.actor.definition.agent)
        this.#interrupt(delivery, GRACE_MS.replaced, 'the actor was changed');
    }
  }

  /** With no `actors`, anything about any queue may have changed. */
  trigger(actors?: readonly Uid[]): void {
    if (actors) for (const actor of actors) this.#queues.get(actor)?.trigger();
    else for (const queue of this.#queues.values()) queue.rescan();
  }

  /** Whether this daemon is the one that delivers to the actor. */
  serves(actor: Uid): boolean {
    return this.#queues.get(actor)?.isServed ?? false;
  }

  stateOf(actor: Uid): ActorState {
    return this.#shared.gate.stateOf(actor, this.#shared.runtime.clock.now());
  }

  /** What this daemon's gate answers. It knows an actor's rate, breaker and attempts only while it serves that actor. */
  async waits(queries: readonly WaitQuery[]): Promise<(Wait | undefined)[]> {
    const { runtime, gate } = this.#shared;
    await loadStarts(runtime, gate, distinct(queries.map(({ route }) => route)));
    const now = runtime.clock.now();
    const otherwise: Wait | undefined = this.#shared.startsWakes ? undefined : { code: 'daemon_stopping' };
    return queries.map((query) => answerQuery(gate, query, now) ?? ('seq' in query ? otherwise : undefined));
  }

  /** The wakes that are being sent from here, or whose result is not on disk yet. */
  running(): RunningWake[] {
    return this.#shared.gate.running.map(({ seq, actor, route, orderKey }) => ({ seq, actor, route, orderKey }));
  }

  /** The ids of the runs that are under way here, or whose end is not on disk yet. */
  runIds(): string[] {
    return this.#deliveries.flatMap(({ run }) => run?.id ?? []);
  }

  /** Cancels the attempts that `matches` picks, and says how many there were once their results are on disk. */
  async cancel(matches: (delivery: WakeDelivery) => boolean, reason: Reason): Promise<number> {
    const picked = this.#deliveries.filter(matches);
    for (const delivery of picked) delivery.cancel(reason);
    await Promise.all(picked.map(({ recorded }) => recorded));
    return picked.length;
  }

  isBusyWith(task: string): boolean {
    return this.#shared.gate.running.some(({ actor }) => deliveryTask(actor) === task);
  }

  /** Cuts short the attempts of these tasks, or of all, since another daemon may be about to send the same wakes. */
  abandon(why: string, tasks?: readonly string[]): void {
    for (const delivery of this.#deliveries)
      if (tasks?.includes(deliveryTask(delivery.actor.uid)) ?? true) delivery.interrupt(why);
  }

  closeBreakers(actors?: readonly Uid[]): void {
    for (const actor of this.#queues.keys())
      if (actors?.includes(actor) ?? true) this.#shared.gate.closeBreakers(actor);
    this.trigger();
  }

  /** One read at a time, or an earlier answer could arrive last and stay. */
  readPauses(): Promise<void> {
    const { gate, runtime } = this.#shared;
    const read = this.#lastRead.then(async () => {
      gate.paused = await runtime.store.operator.paused();
      this.trigger();
    });
    this.#lastRead = read.catch(() => {});
    return read;
  }

  /** Reads the pauses, and tries again until that succeeds. */
  followPauses(): void {
    this.#pauses.trigger();
  }

  /** Starts no more wakes, and resolves once the runs that are under way have ended. With `now`, it ends them. */
  async finishRuns(now: boolean): Promise<void> {
    this.#shared.startsWakes = false;
    const runs = this.#deliveries.filter(({ actor }) => actor.definition.reportsStop);
    if (now) for (const delivery of runs) delivery.interrupt(STOPPED);
    await Promise.all(runs.map(({ ended }) => ended));
  }

  /** Call it after `finishRuns`. */
  async stop(): Promise<void> {
    const { otherNodes } = this.#shared;
    await Promise.all([this.#pauses, otherNodes, ...this.#queues.values()].map((part) => part.stop()));
    this.#stopping.abort();
    const timers = this.#deliveries.map((delivery) => this.#interrupt(delivery, GRACE_MS.stop, STOPPED));
    await Promise.all(this.#deliveries.map(({ recorded }) => recorded));
    for (const cancel of timers) cancel();
  }

  get #deliveries(): WakeDelivery[] {
    return this.#shared.deliveries.values();
  }

  #interrupt(delivery: WakeDelivery, afterMs: number, why: string): Cancel {
    return this.#shared.runtime.clock.after(afterMs, () => delivery.interrupt(why));
  }
}
