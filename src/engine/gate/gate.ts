import type { Spent } from '../../base/budget';
import { obtain } from '../../base/collections';
import { TransientMap } from '../../base/transient-map';
import { formatSpend } from '../../base/units';
import { BEHIND, type QueuedWake } from '../../graph/queue';
import type { Wait } from '../../graph/reason';
import type { SpendState } from '../../graph/records';
import type { Uid } from '../../graph/revision';
import { Breaker } from './breaker';
import { StartBudget } from './budgets';
import { FormerAttempts, type RunningWake } from './former-attempts';
import { limitsFor, type RouteLimits } from './route-limits';
import type { Rules } from './rules';
import { type RunCost, SpendMeter } from './spend';

/** What the end of an attempt says about its actor. */
export type Answer =
  /** It replied, even if only to refuse that wake. */
  | { kind: 'answered' }
  | { kind: 'failed'; error: string; retryAfterMs?: number }
  /** Nothing, as when the daemon cut the attempt short. */
  | { kind: 'inconclusive' };

export interface ActorState {
  /** How many attempts wait for its reply. */
  inFlight: number;
  /** Its own breaker, or that of one of its routes. */
  breakerOpen: boolean;
  /** While a breaker is open or the actor has asked for a pause: when it is next tried. */
  blockedUntil?: number;
  spend?: SpendState;
}

interface ActorLimits {
  inFlight: number;
  breaker: Breaker;
  spend?: SpendMeter;
  retryAfter?: { until: number; text: string };
}

type TimedWait = Wait & { until: number };

/**
 * Decides whether a queued wake may start now; and if not, why, and until when. Pauses, the order of a key, retry
 * times, `wake.budget`, `max_rate`, `spend`, circuit breakers, `Retry-After` and concurrency are all decided here.
 *
 * It does no I/O and reads no clock. Its caller reports three moments of each attempt: `start`, `end` when the actor
 * has answered, and `release` when the result has been stored.
 */
export class Gate {
  /** The uids of the actors and routes that an operator has paused. */
  paused: ReadonlySet<Uid> = new Set();
  #rules: Rules = { routes: new Map(), actors: new Map() };
  readonly #actors = new Map<Uid, ActorLimits>();
  readonly #routes = new Map<Uid, RouteLimits>();
  /** By seq, from `start` to `release`. */
  readonly #attempts = new TransientMap<number, { wake: QueuedWake; startedAt: number }>();
  /** The store orders a key's queued wakes, but forgets one that is discarded while it runs. */
  readonly #runningKeys = new Set<string>();
  readonly #former = new FormerAttempts();

  /** Switches to another revision. Says whether that removed a route, or gave one another actor. */
  follow(rules: Rules, now: number): boolean {
    this.#rules = rules;
    for (const [uid, earlier] of this.#routes) {
      if (rules.routes.has(uid)) this.#setLimits(uid, earlier, now);
      else this.#routes.delete(uid);
    }
    for (const [uid, { spend }] of rules.actors) {
      const limits = spend ? this.#actor(uid) : this.#actors.get(uid);
      if (spend && limits?.spend) limits.spend.limit = spend;
      else if (limits) limits.spend = spend && new SpendMeter(spend);
    }
    return this.#former.follow(rules, this.running);
  }

  /** Why this wake may not start now, or undefined if it may. `lastError` is what its latest attempt met. */
  reasonToWait(wake: QueuedWake, now: number, lastError = ''): Wait | undefined {
    const { seq, actor, route, orderKey, dueAt } = wake;
    if (this.#attempts.get(seq) || this.#former.all.some((attempt) => attempt.seq === seq)) return { code: 'running' };
    const pause = this.#pause(actor, route);
    if (pause) return pause;
    if (dueAt === BEHIND || (orderKey !== null && (this.#runningKeys.has(orderKey) || this.#former.hasKeyOf(wake))))
      return { code: 'key' };
    const limit = this.#timedWait(actor, route, now);
    if (dueAt > (limit?.until ?? now)) return { code: 'retry', text: lastError, until: dueAt };
    return limit ?? this.#concurrency(actor);
  }

  /** Why no wake of this route may start now. With `MAIN_QUEUE` as the route, only the actor's limits are asked. */
  reasonForRoute(actor: Uid, route: Uid, now: number): Wait | undefined {
    return this.#pause(actor, route) ?? this.#timedWait(actor, route, now) ?? this.#concurrency(actor);
  }

  /** How many wakes of that route could start now, which is how many are worth reading from the store. */
  room(actor: Uid, route: Uid, now: number): number {
    if (this.reasonForRoute(actor, route, now)) return 0;
    if (this.#breakerOf(actor, route).isOpen) return 1;
    const { rate, budget } = this.#limitsOf(route) ?? {};
    const slots = this.#freeSlots(actor);
    return Math.min(rate?.allowance(now, slots) ?? slots, budget?.allowance(now, slots) ?? slots);
  }

  /** Whether the route's wakes are held back by something else than the actor's other wakes are. */
  needsOwnQueue(route: Uid, now: number): boolean {
    const { rate, breaker, budget } = this.#limitsOf(route) ?? {};
    return this.paused.has(route) || rate !== undefined || breaker !== undefined || (budget?.freeAt ?? 0) > now;
  }

  /** Whether the next wake from this queue should be the newest that has not been tried, rather than the first. */
  triesNewest(actor: Uid, queue: Uid): boolean {
    return this.#breakerOf(actor, queue).triesNewest(queue);
  }

  start(wake: QueuedWake, now: number): void {
    const limits = this.#limitsOf(wake.route);
    limits?.rate?.spend(now);
    limits?.budget?.started(now);
    this.#breakerOf(wake.actor, wake.route).started(wake.queue, now);
    this.#actor(wake.actor).inFlight++;
    this.#attempts.set(wake.seq, { wake, startedAt: now });
    if (wake.orderKey !== null) this.#runningKeys.add(wake.orderKey);
  }

  /** Frees the actor's slot. The wake's key stays taken until `release`. */
  end({ actor, route }: QueuedWake, answer: Answer, now: number): void {
    const limits = this.#actor(actor);
    limits.inFlight--;
    if (answer.kind === 'answered') this.#breakerOf(actor, route).close();
    if (answer.kind !== 'failed') return;
    this.#breakerOf(actor, route).failed(answer.error, now);
    const until = now + (answer.retryAfterMs ?? 0);
    if (until > Math.max(now, limits.retryAfter?.until ?? 0)) limits.retryAfter = { until, text: answer.error };
  }

  /**
   * Only a wake that its actor has taken counts against the budget.
   * Says whether an apply had moved it, in which case the wakes of other actors may have been waiting for it.
   */
  release({ seq, route, orderKey }: QueuedWake, wasTaken: boolean, now: number): boolean {
    const budget = this.#limitsOf(route)?.budget;
    const startedAt = this.#attempts.take(seq)?.startedAt ?? now;
    if (wasTaken) budget?.wasTaken(startedAt);
    else budget?.refund(this.#startsOn(route), now);
    if (orderKey !== null) this.#runningKeys.delete(orderKey);
    return this.#former.remove(seq);
  }

  /** The attempts that have started here, and have not been released. */
  get running(): QueuedWake[] {
    return this.#attempts.values().map(({ wake }) => wake);
  }

  /** The attempts, here or on other daemons, whose route an apply has since removed or given another actor. */
  get formerAttempts(): readonly RunningWake[] {
    return this.#former.all;
  }

  /** Takes what other daemons have under way. Says whether any of that can hold back a wake here. */
  setRunningElsewhere(running: readonly RunningWake[]): boolean {
    return this.#former.setElsewhere(running) > 0;
  }

  /**
   * Whether the route's budget should be read from the store, to which an earlier process or another daemon may have
   * added. While one of its attempts is under way here, the store is the one that is behind.
   */
  needsStarts(route: Uid): boolean {
    return this.#limitsOf(route)?.budget !== undefined && this.#startsOn(route).length === 0;
  }

  /** `starts` are the times at which the actor took the route's latest wakes. */
  restoreStarts(route: Uid, starts: Spent): void {
    const limits = this.#limitsOf(route);
    if (limits?.budget && this.needsStarts(route)) limits.budget = new StartBudget(limits.budget.rate, starts, []);
  }

  startsOf(route: Uid, now: number): Spent {
    return this.#limitsOf(route)?.budget?.taken(now) ?? [];
  }

  /** Counts a run against its actor's `spend`, however it ends. Call it before `end`, which lets the next wake start. */
  charge(actor: Uid, cost: RunCost, now: number): void {
    this.#actor(actor).spend?.charge(cost, now);
  }

  /** The most that a run of the actor may cost if it starts now. Undefined if it has no `spend`. */
  spendLeft(actor: Uid, now: number): number | undefined {
    return this.#actor(actor).spend?.leftUsd(now);
  }

  /** Forgets the actor's failures, and any pause that it asked for. */
  closeBreakers(actor: Uid): void {
    for (const breaker of this.#breakersOf(actor)) breaker.close();
    this.#actor(actor).retryAfter = undefined;
  }

  stateOf(actor: Uid, now: number): ActorState {
    const { inFlight, retryAfter, spend: meter } = this.#actor(actor);
    const open = this.#breakersOf(actor).filter(({ isOpen }) => isOpen);
    const until = Math.max(retryAfter?.until ?? 0, ...open.map(({ nextTrialAt }) => nextTrialAt));
    const spend = meter && {
      limit: formatSpend(meter.limit),
      spentUsd: meter.spentUsd(now),
      reachedUntil: meter.freeAt > now ? meter.freeAt : undefined,
    };
    return { inFlight, breakerOpen: open.length > 0, blockedUntil: until > now ? until : undefined, spend };
  }

  #pause(actor: Uid, route: Uid): Wait | undefined {
    if (this.paused.has(actor)) return { code: 'paused', address: `actor.${this.#nameOf(actor)}` };
    if (this.paused.has(route)) return { code: 'paused', address: `route.${this.#rules.routes.get(route)?.name}` };
    return undefined;
  }

  /** Of the limits that end at a known time, the one that ends last, since that is the one that the wake waits for. */
  #timedWait(actor: Uid, route: Uid, now: number): TimedWait | undefined {
    const { rate, budget } = this.#limitsOf(route) ?? {};
    const { retryAfter, spend } = this.#actor(actor);
    const breaker = this.#breakerOf(actor, route);
    const metersFreeAt = Math.max(spend?.freeAt ?? 0, budget?.freeAt ?? 0, rate?.freeAt ?? 0);
    const until = Math.max(metersFreeAt, retryAfter?.until ?? 0, breaker.nextTrialAt);
    if (until <= Math.max(now, 0)) return undefined;
    if (until === spend?.freeAt)
      return { code: 'spend', actor: this.#nameOf(actor), limit: formatSpend(spend.limit), until };
    if (until === budget?.freeAt) return { code: 'budget', until };
    if (until === rate?.freeAt) return { code: 'rate', until };
    if (until === retryAfter?.until) return { code: 'retry_after', actor: this.#nameOf(actor), ...retryAfter };
    return { code: 'breaker', actor: this.#nameOf(actor), until, text: breaker.lastError };
  }

  #concurrency(actor: Uid): Wait | undefined {
    if (this.#freeSlots(actor) > 0) return undefined;
    return { code: 'concurrency', actor: this.#nameOf(actor), limit: this.#rules.actors.get(actor)?.concurrency ?? 0 };
  }

  #freeSlots(actor: Uid): number {
    const concurrency = this.#rules.actors.get(actor)?.concurrency ?? 0;
    return concurrency - this.#actor(actor).inFlight - this.#former.inheritedBy(actor);
  }

  #nameOf(actor: Uid): string {
    return this.#rules.actors.get(actor)?.name ?? '';
  }

  #actor(uid: Uid): ActorLimits {
    return obtain(this.#actors, uid, newActorLimits);
  }

  #breakerOf(actor: Uid, route: Uid): Breaker {
    return this.#limitsOf(route)?.breaker ?? this.#actor(actor).breaker;
  }

  #breakersOf(actor: Uid): Breaker[] {
    const own = [...this.#routes.values()].flatMap(({ rules, breaker }) => (rules.actor === actor && breaker) || []);
    return [this.#actor(actor).breaker, ...own];
  }

  /** Made on first use, and only for a route that has any. */
  #limitsOf(route: Uid): RouteLimits | undefined {
    const known = this.#routes.get(route);
    if (known) return known;
    const rules = this.#rules.routes.get(route);
    return rules?.policy.budget || rules?.spec.then.delivery ? this.#setLimits(route, undefined, 0) : undefined;
  }

  #setLimits(route: Uid, earlier: RouteLimits | undefined, now: number): RouteLimits | undefined {
    const rules = this.#rules.routes.get(route);
    const limits = rules && limitsFor(rules, earlier, () => this.#startsOn(route), now);
    if (limits) this.#routes.set(route, limits);
    return limits;
  }

  #startsOn(route: Uid): number[] {
    return this.#attempts.values().flatMap(({ wake, startedAt }) => (wake.route === route ? startedAt : []));
  }
}

function newActorLimits(): ActorLimits {
  return { inFlight: 0, breaker: new Breaker() };
}
