import { bytesOf, distinct } from '../../base/collections';
import type { WorkLoop } from '../../base/work-loop';
import type { Gate } from '../../engine/gate/gate';
import type { OrgEvent } from '../../graph/event';
import { MAIN_QUEUE } from '../../graph/queue';
import { untilOf } from '../../graph/reason';
import type { Uid } from '../../graph/revision';
import { BULKY_BYTES } from '../../store/large-events';
import { type DueWake, deliveryTask } from '../../store/wakes';
import { largeEventPool, MOST_BYTES } from '../memory';
import type { ToolListener } from '../runs/tool-listener';
import type { Runtime } from '../runtime';
import type { LiveActor } from '../topology';
import { type Deliveries, KeyEndings } from './key-endings';
import type { OtherNodes } from './other-nodes';
import { loadCosts, loadStarts } from './waits';
import { WakeDelivery } from './wake-delivery';
import type { WakeTemplates } from './wake-templates';

/** What all of a daemon's actor queues share. */
export interface Shared {
  runtime: Runtime;
  gate: Gate;
  templates: WakeTemplates;
  tools: ToolListener;
  otherNodes: OtherNodes;
  deliveries: Deliveries;
  /** The size of the events that are being sent, to all actors together. */
  bytes: number;
  /** False once the daemon has been told to stop. */
  startsWakes: boolean;
  stopping: AbortSignal;
  /** Has every actor look at all its queues again. */
  rescanAll(): void;
}

const NEVER = Number.POSITIVE_INFINITY;
const MOST_AT_ONCE = 512;

/**
 * Delivers one actor's wakes: reads those that are due, asks the gate about each, and sends those that may start.
 * Each actor has its own, so one that is stuck delays no other.
 */
export class ActorQueue {
  readonly #shared: Shared;
  readonly #loop: WorkLoop;
  readonly #keyEndings: KeyEndings;
  /** For the main queue and each route's own: a time before which nothing in it is due. */
  readonly #dueAt = new Map<Uid, number>();
  /** The seqs of the wakes that are being sent, or whose result is not on disk yet. */
  readonly #taken = new Set<number>();
  /** The seqs of due wakes whose key is still in use. They are not read again until some attempt has ended. */
  readonly #blocked = new Set<number>();
  #actor: LiveActor;
  #bytes = 0;
  #rescan = true;
  #triggerSoon = false;

  constructor(shared: Shared, actor: LiveActor) {
    this.#shared = shared;
    this.#actor = actor;
    this.#keyEndings = new KeyEndings(shared.runtime, shared.deliveries);
    this.#loop = shared.runtime.faults.loop(`Cannot read the queue of ${actor.name}`, () =>
      this.#dispatch().catch((error) => {
        this.#rescan = true;
        throw error;
      }),
    );
  }

  /** Call it when the actor has new wakes. */
  trigger(): void {
    this.#dueAt.set(MAIN_QUEUE, 0);
    this.#loop.trigger();
  }

  /** Call it when anything about any of the actor's queues may have changed. */
  rescan(): void {
    this.#rescan = true;
    this.#loop.trigger();
  }

  update(actor: LiveActor): void {
    if (actor.instance !== this.#actor.instance) {
      const { deliveries, gate, runtime } = this.#shared;
      gate.closeBreakers(actor.uid);
      // The apply made this actor's wakes due, but a failure from just before it may be recorded just after.
      Promise.all([...this.#taken].map((seq) => deliveries.get(seq)?.recorded))
        .then(() => runtime.store.wakes.makeDue(actor.uid))
        .catch((error) => runtime.daemonLog.report('system.error', `Cannot retry the wakes of ${actor.name}`, error));
    }
    this.#actor = actor;
    this.rescan();
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
  }

  /** Whether this daemon is the one that delivers to the actor. */
  get isServed(): boolean {
    return this.#shared.runtime.store.database.holds(deliveryTask(this.#actor.uid));
  }

  get #maySend(): boolean {
    return this.#shared.startsWakes && this.isServed;
  }

  /** Returns when to look again. */
  async #dispatch(): Promise<number | undefined> {
    const { runtime, gate, otherNodes } = this.#shared;
    // No timer is needed here: gaining the lease and hearing from the other nodes each start this loop again.
    if (!this.isServed || otherNodes.isAwaited) return undefined;
    if (this.#rescan) {
      this.#rescan = false;
      this.#blocked.clear();
      await this.#keyEndings.follow(this.#actor);
      await loadCosts(runtime, gate, this.#actor);
      for (const queue of await runtime.store.wakes.queuesOf(this.#actor.uid)) this.#dueAt.set(queue, 0);
    }
    // A daemon that is stopping has come this far so that it still cancels the runs of ended keys.
    if (!this.#maySend) return undefined;
    if (this.#actor.spend) for (const seq of this.#taken) this.#charge(this.#shared.deliveries.get(seq));
    let nextAt = NEVER;
    for (const [queue, dueAt] of [...this.#dueAt]) {
      if (dueAt <= runtime.clock.now() && (await this.#startFrom(queue))) this.#moveToBack(queue);
      nextAt = Math.min(nextAt, this.#nextLookAt(queue));
    }
    return nextAt;
  }

  /** Tells the gate what the delivery's run has cost: `usd` once it has ended, and else what it has reported so far. */
  #charge(delivery: WakeDelivery | undefined, usd = delivery?.run?.costUsd): void {
    const { gate, runtime } = this.#shared;
    if (delivery?.run && usd)
      gate.charge(delivery.actor.uid, { id: delivery.run.id, at: delivery.startedAt, usd }, runtime.clock.now());
  }

  /** Puts a queue behind the actor's others, so that they share its concurrency fairly. */
  #moveToBack(queue: Uid): void {
    const dueAt = this.#dueAtOf(queue);
    this.#dueAt.delete(queue);
    this.#dueAt.set(queue, dueAt);
  }

  /** No timer is needed for a wait that has no known end: the resume, or the end of an attempt, triggers the loop. */
  #nextLookAt(queue: Uid): number {
    const { gate, runtime } = this.#shared;
    const dueAt = this.#dueAtOf(queue);
    if (dueAt === NEVER) return NEVER;
    const wait = gate.reasonForRoute(this.#actor.uid, queue, runtime.clock.now());
    if (wait) return Math.max(dueAt, untilOf(wait) ?? NEVER);
    return this.#capacity > 0 ? dueAt : NEVER;
  }

  get #spareBytes(): number {
    return Math.max(MOST_BYTES.beingSent - this.#shared.bytes, MOST_BYTES.beingSentAnyway - this.#bytes);
  }

  /** How many more wakes this daemon can handle for the actor, whatever the gate allows. */
  get #capacity(): number {
    // While results cannot be recorded, sending more would only mean more repeats later.
    const unrecorded = 4 * this.#actor.concurrency - this.#taken.size;
    return this.#spareBytes > 0 ? Math.min(unrecorded, MOST_AT_ONCE) : 0;
  }

  /** Sends those of a queue's due wakes that the gate lets start, and says whether there were any. */
  async #startFrom(queue: Uid): Promise<boolean> {
    const { runtime, gate, otherNodes } = this.#shared;
    const count = Math.min(gate.room(this.#actor.uid, queue, runtime.clock.now()), this.#capacity);
    if (count <= 0) return false;
    const wakes = await this.#readDue(queue, count);
    if (wakes.length === 0) return false;
    const routes = distinct(wakes.map(({ route }) => route));
    // This daemon will look at all queues again once it has loaded the newer revision.
    if (await this.#isBehindTheStore(routes)) return false;
    await loadStarts(runtime, gate, routes);
    if (otherNodes.isAwaited) return false;

    const { started, misplaced } = this.#askGate(wakes);
    await this.#sendAll(started);
    if (misplaced.length > 0) {
      await runtime.store.wakes.moveToRouteQueues(this.#actor.uid, misplaced, runtime.clock.now());
      for (const route of misplaced) this.#dueAt.set(route, 0);
      this.trigger();
    }
    return started.length > 0;
  }

  /** Reads up to `count` due wakes, and notes when the queue has more. */
  async #readDue(queue: Uid, count: number): Promise<DueWake[]> {
    const { runtime, gate } = this.#shared;
    const { wakes: stored } = runtime.store;
    const { uid } = this.#actor;
    const now = runtime.clock.now();
    const except = [...this.#taken, ...this.#blocked, ...gate.formerAttempts.map(({ seq }) => seq)];
    const newest = gate.triesNewest(uid, queue) ? await stored.newestUntried(uid, queue, except) : undefined;
    if (newest) return [newest];

    // Set before the query, so that a trigger during it is not lost.
    this.#dueAt.set(queue, NEVER);
    const bytes = Math.min(BULKY_BYTES, this.#spareBytes);
    const { wakes, more } = await stored.due(uid, queue, now, { count, bytes }, except);
    this.#lookBy(queue, more ? 0 : ((await stored.nextDue(uid, queue, now)) ?? NEVER));
    return wakes;
  }

  /** Whether another daemon has applied a revision that gave this actor some of these routes, and this one lacks it. */
  async #isBehindTheStore(routes: readonly Uid[]): Promise<boolean> {
    const { topology, store } = this.#shared.runtime;
    if (routes.every((route) => topology?.routing.routes.get(route)?.actor === this.#actor.uid)) return false;
    if ((await store.revisions.serial()) === topology?.revision.serial) return false;
    for (const queue of this.#dueAt.keys()) this.#dueAt.set(queue, NEVER);
    return true;
  }

  /** `misplaced` are the routes whose wakes must move from the main queue to their own. */
  #askGate(wakes: readonly DueWake[]): { started: DueWake[]; misplaced: Uid[] } {
    const { runtime, gate } = this.#shared;
    const now = runtime.clock.now();
    const started: DueWake[] = [];
    const misplaced = new Set<Uid>();
    for (const wake of wakes) {
      const { queue, route } = wake;
      if (queue === MAIN_QUEUE && (gate.needsOwnQueue(route, now) || this.#hasWakesWaitingForBudget(route, now))) {
        misplaced.add(route);
        continue;
      }
      const wait = gate.reasonToWait(wake, now);
      if (!wait) {
        gate.start(wake, now);
        started.push(wake);
      } else if (wait.code === 'key' || wait.code === 'running') this.#blocked.add(wake.seq);
      else this.#lookBy(queue, 0);
    }
    return { started, misplaced: [...misplaced] };
  }

  /** A new wake must join those in the route's own queue, or it would take the budget that they have waited for. */
  #hasWakesWaitingForBudget(route: Uid, now: number): boolean {
    const { topology } = this.#shared.runtime;
    return this.#dueAtOf(route) <= now && topology?.routing.routes.get(route)?.policy.budget !== undefined;
  }

  async #sendAll(wakes: readonly DueWake[]): Promise<void> {
    const { runtime, gate } = this.#shared;
    // An apply may replace the actor while the events are read, and these were started under the present one.
    const actor = this.#actor;
    const maxCostUsd = actor.spend && gate.spendLeft(actor.uid, runtime.clock.now());
    const bytes = bytesOf(wakes);
    const read = (): Promise<OrgEvent[][]> => runtime.store.wakes.eventsOf(wakes);
    let unsent = wakes;
    try {
      const events = await (bytes > BULKY_BYTES ? largeEventPool.during(bytes, read, { urgent: true }) : read());
      if (!this.#maySend) return;
      unsent = [];
      for (const [index, wake] of wakes.entries()) this.#send(actor, wake, events[index] ?? [], maxCostUsd);
    } finally {
      for (const wake of unsent) {
        gate.end(wake, { kind: 'inconclusive' }, runtime.clock.now());
        if (gate.release(wake, false, runtime.clock.now())) this.#shared.rescanAll();
      }
    }
  }

  /** Starts the attempt. Its reply frees the actor's slot, and its key is freed only once the result is on disk. */
  #send(actor: LiveActor, wake: DueWake, events: OrgEvent[], maxCostUsd: number | undefined): void {
    const { runtime, gate, templates, tools, deliveries, stopping } = this.#shared;
    const delivery = new WakeDelivery(runtime, actor, wake, maxCostUsd);
    this.#holdBytes(wake.bytes);
    this.#taken.add(wake.seq);
    delivery.ended = delivery.send(events, templates, tools);
    delivery.recorded = delivery.ended.then(async (result) => {
      this.#holdBytes(-wake.bytes);
      this.#charge(delivery, result.run?.costUsd);
      gate.end(wake, delivery.answerOf(result), runtime.clock.now());
      this.#triggerAfterReplies();
      const { state, dueAt } = await delivery.record(result, stopping);
      this.#taken.delete(wake.seq);
      deliveries.take(wake.seq);
      if (gate.release(wake, state === 'delivered', runtime.clock.now())) this.#shared.rescanAll();
      if (this.#blocked.size > 0) this.#rescan = true;
      // This wake is due again, or the next wake of its key now is. Either may be in the route's own queue by now.
      if (state === 'queued' || wake.orderKey !== null) {
        this.#lookBy(MAIN_QUEUE, dueAt);
        if (this.#dueAt.has(wake.route)) this.#lookBy(wake.route, dueAt);
      }
      this.#loop.trigger();
    });
    deliveries.set(wake.seq, delivery);
  }

  #holdBytes(bytes: number): void {
    this.#bytes += bytes;
    this.#shared.bytes += bytes;
  }

  #dueAtOf(queue: Uid): number {
    return this.#dueAt.get(queue) ?? NEVER;
  }

  /** Makes sure that the queue is read again no later than `at`. */
  #lookBy(queue: Uid, at: number): void {
    this.#dueAt.set(queue, Math.min(this.#dueAtOf(queue), at));
  }

  /** Replies that arrive together free their slots together, so that one query fills them all. */
  #triggerAfterReplies(): void {
    if (this.#triggerSoon) return;
    this.#triggerSoon = true;
    setImmediate(() => {
      this.#triggerSoon = false;
      this.#loop.trigger();
    });
  }
}
