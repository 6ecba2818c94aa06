import { Budget } from '../../base/budget';
import { bytesOf, distinct, obtain } from '../../base/collections';
import { canonicalJson } from '../../base/json';
import type { PassingMap } from '../../base/passing-map';
import type { Pump } from '../../base/pump';
import { parseRate } from '../../base/units';
import type { OrgEvent } from '../../graph/event';
import type { Uid } from '../../graph/revision';
import type { DeliverySpec } from '../../graph/specs';
import { BULKY_BYTES } from '../../store/large-events';
import { type DueWake, deliveryTask, MAIN_QUEUE } from '../../store/wakes';
import type { LiveActor } from '../apply/topology';
import { largeEventPool, MOST_BYTES } from '../memory';
import type { Runtime } from '../runtime';
import { Breaker } from './breaker';
import type { Briefs } from './briefs';
import { type AskFlights, Strays } from './other-nodes';
import { budgetOf, ration } from './ration';
import { Flight } from './wake-delivery';

/** What all of a daemon's actor queues share. */
export interface Yard {
  runtime: Runtime;
  briefs: Briefs;
  /** By wake, on any actor: an apply can hand a wake to another actor while the first still has it. */
  flights: PassingMap<number, { flight: Flight; landed: Promise<void> }>;
  /** Their events' bytes, together. */
  bytes: number;
  askFlights: AskFlights;
  paused: ReadonlySet<Uid>;
  stopping: AbortSignal;
}

/** The actor's main queue, or one route's siding. */
interface Line {
  siding: Uid;
  /** Nothing in it is due before this. */
  dueAt: number;
  inFlight: number;
  /** The route's `then.delivery`, which the next two were made from. */
  rules: string;
  rate: Budget;
  breaker?: Breaker;
}

const NEVER = Number.POSITIVE_INFINITY;
const MOST_AT_ONCE = 512;

/** Delivers one actor's wakes. Each actor has its own, so one that is stuck delays no other. */
export class ActorQueue {
  readonly #yard: Yard;
  readonly #pump: Pump;
  readonly #lines = new Map<Uid, Line>();
  /** Wakes that are being delivered, or whose result is not on disk yet. */
  readonly #taken = new Set<number>();
  readonly #strays: Strays;
  #actor: LiveActor;
  #breaker = new Breaker();
  #inFlight = 0;
  #bytes = 0;
  #rescan = true;
  #pokeSoon = false;

  constructor(yard: Yard, actor: LiveActor) {
    this.#yard = yard;
    this.#actor = actor;
    this.#strays = new Strays(yard.runtime, yard.askFlights);
    this.#pump = yard.runtime.faults.pump(`Cannot read the queue of ${actor.name}`, () =>
      this.#dispatch().catch((error) => {
        this.#rescan = true;
        throw error;
      }),
    );
  }

  get health(): { inFlight: number; breakerOpen: boolean; blockedUntil?: number } {
    const breakers = [this.#breaker, ...[...this.#lines.values()].flatMap(({ breaker }) => breaker ?? [])];
    const until = Math.max(...breakers.map(({ blockedUntil }) => blockedUntil));
    const blockedUntil = until > this.#yard.runtime.clock.now() ? until : undefined;
    return { inFlight: this.#inFlight, breakerOpen: breakers.some(({ isOpen }) => isOpen), blockedUntil };
  }

  /** A new wake is always on the main line. */
  poke(): void {
    this.#line(MAIN_QUEUE).dueAt = 0;
    this.#pump.poke();
  }

  /** Anything about any of its lines may have changed. */
  rescan(): void {
    this.#rescan = true;
    this.#pump.poke();
  }

  update(actor: LiveActor): void {
    if (actor.instance !== this.#actor.instance) {
      this.closeBreakers();
      // The apply made this actor's wakes due, but a failure from just before it may be recorded just after.
      const { flights, runtime } = this.#yard;
      Promise.all([...this.#taken].map((seq) => flights.get(seq)?.landed))
        .then(() => runtime.store.wakes.hasten(actor.uid))
        .catch((error) => runtime.journal.trouble('system.error', `Cannot retry the wakes of ${actor.name}`, error));
    }
    this.#actor = actor;
    this.rescan();
  }

  closeBreakers(): void {
    this.#breaker = new Breaker();
    for (const line of this.#lines.values()) line.rules = '';
  }

  async stop(): Promise<void> {
    await this.#pump.stop();
  }

  /** Returns when to look again. */
  async #dispatch(): Promise<number | undefined> {
    const { runtime, paused } = this.#yard;
    const { uid } = this.#actor;
    if (!runtime.store.database.holds(deliveryTask(uid)) || paused.has(uid)) return undefined;
    if (this.#strays.lookAt <= runtime.clock.now()) {
      await this.#strays.look();
      this.#rescan = true;
    }
    if (this.#rescan) {
      this.#rescan = false;
      for (const siding of await runtime.store.wakes.sidings(uid)) this.#line(siding).dueAt = 0;
      for (const line of this.#lines.values()) this.#readRules(line);
    }
    let nextAt = NEVER;
    for (const line of [...this.#lines.values()]) {
      if (paused.has(line.siding)) continue;
      if (line.dueAt <= runtime.clock.now() && (await this.#takeFrom(line))) {
        // To the back, so that lines take turns at the actor's slots.
        this.#lines.delete(line.siding);
        this.#lines.set(line.siding, line);
      }
      const readyAt = Math.max(line.dueAt, line.rate.freeAt, (line.breaker ?? this.#breaker).blockedUntil);
      // A line that is ready but has no room waits for a flight to land instead.
      if (readyAt > runtime.clock.now() || this.#roomOn(line) > 0) nextAt = Math.min(nextAt, readyAt);
    }
    return Math.min(nextAt, this.#strays.lookAt);
  }

  /** With none, it has a flight of its own, whose landing makes it look again. */
  get #spareBytes(): number {
    return Math.max(MOST_BYTES.inFlight - this.#yard.bytes, MOST_BYTES.inFlightAnyway - this.#bytes);
  }

  #roomOn(line: Line): number {
    const now = this.#yard.runtime.clock.now();
    const { concurrency } = this.#actor;
    // While results cannot be recorded, sending more would only mean more repeats later.
    const slots = Math.min(concurrency - this.#inFlight, 4 * concurrency - this.#taken.size, MOST_AT_ONCE);
    if (slots <= 0 || this.#spareBytes <= 0) return 0;
    const allowed = line.breaker
      ? line.breaker.allowance(now, slots, line.inFlight)
      : this.#breaker.allowance(now, slots, this.#inFlight);
    return line.rate.allowance(now, allowed);
  }

  /** Whether it started any. */
  async #takeFrom(line: Line): Promise<boolean> {
    const { runtime, flights } = this.#yard;
    const { wakes: queue } = runtime.store;
    const [{ uid }, now, count] = [this.#actor, runtime.clock.now(), this.#roomOn(line)];
    if (count === 0) return false;
    // Before the question, so that a poke during it is not lost.
    line.dueAt = NEVER;
    const bytes = Math.min(BULKY_BYTES, this.#spareBytes);
    const except = [...this.#taken, ...this.#strays.seqs];
    const { wakes, more } = await queue.due(uid, line.siding, now, { count, bytes }, except);
    if (await this.#strays.inquire(uid, wakes)) {
      line.dueAt = 0;
      return false;
    }
    const isMain = line.siding === MAIN_QUEUE;
    const aside = isMain ? distinct(wakes.map(({ route }) => route)).filter((route) => this.#needsSiding(route)) : [];
    // Before rationing: one that another actor still has may fail there, and give its share of the budget back.
    const ready = wakes.filter(
      (wake) => !aside.includes(wake.route) && !this.#waitFor(wake, flights.get(wake.seq)?.landed),
    );
    const budgeted = ready.filter(({ route }) => budgetOf(runtime, route));
    const rationed = budgeted.length > 0 ? await ration(runtime, flights.values(), budgeted) : undefined;
    const [freeAt] = rationed && !isMain ? rationed.values() : [];
    const nextAt = freeAt ?? (more ? 0 : await queue.nextDue(uid, line.siding, now));
    line.dueAt = Math.min(line.dueAt, nextAt ?? NEVER);

    const misplaced =
      rationed && isMain ? distinct([...aside, ...Array.from(rationed.keys(), ({ route }) => route)]) : aside;
    const ours = rationed ? ready.filter((wake) => !rationed.has(wake)) : ready;
    const size = bytesOf(ours);
    const events = await (size > BULKY_BYTES
      ? largeEventPool.during(size, () => queue.eventsOf(ours), { urgent: true })
      : queue.eventsOf(ours));
    // The lease may have gone during the wait. Its return brings a rescan.
    if (!runtime.store.database.holds(deliveryTask(uid))) return false;
    for (const [index, wake] of ours.entries()) this.#launch(line, wake, events[index] ?? []);
    if (misplaced.length > 0) {
      await queue.shunt(uid, misplaced, now);
      for (const route of misplaced) this.#line(route).dueAt = 0;
      this.poke();
    }
    return ours.length > 0;
  }

  #waitFor({ seq }: DueWake, landed: Promise<void> | undefined): boolean {
    if (!landed) return false;
    this.#taken.add(seq);
    void landed.then(() => {
      this.#taken.delete(seq);
      this.rescan();
    });
    return true;
  }

  #launch(line: Line, wake: DueWake, events: OrgEvent[]): void {
    const { runtime, briefs, flights, stopping } = this.#yard;
    const flight = new Flight(runtime, this.#actor, wake);
    const occupy = (sign: 1 | -1): void => {
      this.#inFlight += sign;
      line.inFlight += sign;
      this.#bytes += sign * wake.bytes;
      this.#yard.bytes += sign * wake.bytes;
    };
    occupy(1);
    line.rate.spend(runtime.clock.now());
    this.#taken.add(wake.seq);
    const landed = flight.deliver(events, briefs).then(async (delivery) => {
      occupy(-1);
      const breaker = line.breaker ?? this.#breaker;
      if (!flight.isOutdated && delivery.status === 'retry') breaker.failed(runtime.clock.now(), delivery.retryAfterMs);
      else if (!flight.isOutdated) breaker.answered();
      this.#pokeAfterReplies();
      const { state, dueAt, budget } = await flight.settle(delivery, stopping);
      this.#taken.delete(wake.seq);
      flights.take(wake.seq);
      // An attempt that failed gives its share of the budget back.
      const siding = budget && this.#lines.get(wake.route);
      if (siding) siding.dueAt = 0;
      // It is due again, or the next of its lane now is; either may have been shunted meanwhile.
      if (state === 'queued' || wake.lane !== null) {
        for (const each of [line, this.#line(MAIN_QUEUE), this.#lines.get(wake.route) ?? line])
          each.dueAt = Math.min(each.dueAt, dueAt);
      }
      this.#pump.poke();
    });
    flights.set(wake.seq, { flight, landed });
  }

  /** Replies that arrive together free their slots together, so that one query fills them all. */
  #pokeAfterReplies(): void {
    if (this.#pokeSoon) return;
    this.#pokeSoon = true;
    setImmediate(() => {
      this.#pokeSoon = false;
      this.#pump.poke();
    });
  }

  #rulesOf(route: Uid): DeliverySpec | undefined {
    return this.#yard.runtime.topology?.routing.routes.get(route)?.spec.then.delivery;
  }

  #needsSiding(route: Uid): boolean {
    // Or it would overtake those that wait there for the budget.
    if (budgetOf(this.#yard.runtime, route) && (this.#lines.get(route)?.dueAt ?? NEVER) < NEVER) return true;
    const rules = this.#rulesOf(route);
    return this.#yard.paused.has(route) || rules?.max_rate !== undefined || rules?.circuit_breaker !== undefined;
  }

  #line(siding: Uid): Line {
    return obtain(this.#lines, siding, () =>
      this.#readRules({ siding, dueAt: 0, inFlight: 0, rules: '', rate: new Budget(undefined) }),
    );
  }

  #readRules(line: Line): Line {
    const { max_rate, circuit_breaker } = this.#rulesOf(line.siding) ?? {};
    const rules = canonicalJson([max_rate, circuit_breaker]);
    if (rules === line.rules) return line;
    const rate = new Budget(max_rate === undefined ? undefined : parseRate(max_rate));
    return Object.assign(line, { rules, rate, breaker: circuit_breaker && new Breaker(circuit_breaker) });
  }
}
