import { setMaxListeners } from 'node:events';
import type { Cancel } from '../../base/clock';
import { PassingMap } from '../../base/passing-map';
import type { Pump } from '../../base/pump';
import type { Uid } from '../../graph/revision';
import { deliveryTask } from '../../store/wakes';
import type { Topology } from '../apply/topology';
import type { Runtime } from '../runtime';
import { ActorQueue, type Yard } from './actor-queue';
import { Briefs } from './briefs';
import type { AskFlights } from './other-nodes';
import type { Flight } from './wake-delivery';

/** How long attempts in flight get to finish by themselves. A run may take an hour, so waiting for one is pointless. */
const GRACE_MS = { replaced: 2000, stop: 10_000, stopRun: 1000 };

/** Keeps a queue running for each actor. */
export class Dispatcher {
  readonly #yard: Yard;
  readonly #queues = new Map<Uid, ActorQueue>();
  readonly #stopping = new AbortController();
  readonly #pauses: Pump;
  #lastRead: Promise<unknown> = Promise.resolve();

  constructor(runtime: Runtime, askFlights: AskFlights) {
    const { signal } = this.#stopping;
    setMaxListeners(0, signal);
    const briefs = new Briefs(runtime);
    this.#yard = {
      runtime,
      briefs,
      flights: new PassingMap(),
      bytes: 0,
      askFlights,
      paused: new Set(),
      stopping: signal,
    };
    this.#pauses = runtime.faults.pump('Cannot read what is paused', () => this.readPauses().then(() => undefined));
  }

  queueOf(actor: Uid): ActorQueue | undefined {
    return this.#queues.get(actor);
  }

  follow({ actors }: Topology): void {
    const { runtime, briefs, flights } = this.#yard;
    briefs.forget();
    for (const [uid, queue] of this.#queues) {
      if (actors.has(uid)) continue;
      this.#queues.delete(uid);
      void queue.stop();
      runtime.store.database.release(deliveryTask(uid));
    }
    for (const [uid, actor] of actors) {
      if (!this.#queues.has(uid)) this.#queues.set(uid, new ActorQueue(this.#yard, actor));
      this.#queues.get(uid)?.update(actor);
    }
    // Requests that hang on an actor's old address would keep its backlog from the new one.
    for (const { flight } of flights.values()) {
      if (flight.isOutdated && !flight.actor.definition.agent)
        this.#interrupt(flight, GRACE_MS.replaced, 'the actor was changed');
    }
  }

  /** With no `actors`, anything about any queue may have changed. */
  poke(actors?: readonly Uid[]): void {
    if (actors) for (const actor of actors) this.#queues.get(actor)?.poke();
    else for (const queue of this.#queues.values()) queue.rescan();
  }

  isBusyWith(task: string): boolean {
    // Not the queues: a removed actor has none, and its last attempts are still to be recorded.
    return this.#yard.flights.values().some(({ flight }) => deliveryTask(flight.actor.uid) === task);
  }

  /** The seqs of these routes' wakes that are in flight here. */
  flightsOn(routes: readonly Uid[]): number[] {
    return this.#yard.flights.values().flatMap(({ flight: { due } }) => (routes.includes(due.route) ? due.seq : []));
  }

  /** Another daemon is sending these actors' wakes again, and their limits count only its attempts. */
  abandon(tasks: readonly string[]): void {
    for (const { flight } of this.#yard.flights.values())
      if (tasks.includes(deliveryTask(flight.actor.uid))) flight.interrupt('another node took over');
  }

  closeBreakers(): void {
    for (const queue of this.#queues.values()) queue.closeBreakers();
  }

  /** One read at a time, or an earlier answer could arrive last and stay. */
  readPauses(): Promise<void> {
    const read = this.#lastRead.then(async () => {
      this.#yard.paused = await this.#yard.runtime.store.operator.paused();
      this.poke();
    });
    this.#lastRead = read.catch(() => {});
    return read;
  }

  /** Reads them until that succeeds. */
  followPauses(): void {
    this.#pauses.poke();
  }

  async stop(): Promise<void> {
    await Promise.all([this.#pauses, ...this.#queues.values()].map((part) => part.stop()));
    this.#stopping.abort();
    const flights = this.#yard.flights.values();
    const graceOf = ({ actor }: Flight): number => (actor.definition.reportsStop ? GRACE_MS.stopRun : GRACE_MS.stop);
    const timers = flights.map(({ flight }) => this.#interrupt(flight, graceOf(flight), 'the daemon stopped'));
    await Promise.all(flights.map(({ landed }) => landed));
    for (const cancel of timers) cancel();
  }

  #interrupt(flight: Flight, afterMs: number, why: string): Cancel {
    return this.#yard.runtime.clock.after(afterMs, () => flight.interrupt(why));
  }
}
