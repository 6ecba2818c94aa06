import { groupBy, obtain } from '../../base/collections';
import { canonicalJson } from '../../base/json';
import type { Address } from '../../graph/address';
import type { OrgEvent } from '../../graph/event';
import { findNode } from '../../graph/graph';
import type { Reason } from '../../graph/reason';
import type { ReplayCounts, RouteResult } from '../../graph/replay';
import type { Uid } from '../../graph/revision';
import type { RouteSpec } from '../../graph/specs';
import type { Changes, Outcome, StoredEvent } from '../../graph/turn';
import type { Job } from '../pipeline';
import { type Route, Routing } from '../routing';
import { chainsOf, type PastCost, type Recording, withDecisions } from './recording';
import { resultOn, stateOf } from './route-result';
import { type SimulatedGraph, STAND_IN } from './simulated-graph';
import { Simulator, TAKEN_AT_ONCE } from './simulator';

/** Finds a node by a name that it has or had. Both sides of a comparison give a node the same uid. */
export type Identify = (address: Address) => Uid | undefined;

const NO_SOURCE: Uid = -1;

/** Recorded events going through one graph again, a page at a time. */
export class Rerun {
  readonly simulated: SimulatedGraph;
  readonly counts = new Map<Uid, ReplayCounts>();
  /** The first reason for an unknown result on each route. */
  readonly unknownReasons = new Map<Uid, Reason>();
  /** Routes that are the same in the baseline are run only there, unless they share an actor's `spend` with others. */
  readonly unchanged: ReadonlySet<Uid>;
  readonly #baseline: Rerun | undefined;
  readonly #identify: Identify;
  readonly #simulator: Simulator;
  readonly #nodes: ReadonlySet<Uid | undefined>;
  readonly #sourceNames = new Map<Uid, string>();
  /** The digests from `chainsOf`, for each route with a transform whose recorded decisions are used in its place. */
  readonly #chains = new Map<Uid, string[]>();
  /** By route, what one of its wakes costs. */
  readonly #prices = new Map<Uid, number>();
  #page: readonly Recording[] = [];
  #firstSeq = 0;
  #outcomes: Outcome[][] = [];

  constructor(simulated: SimulatedGraph, identify: Identify, baseline?: Rerun, revalued?: ReadonlySet<string>) {
    this.simulated = simulated;
    this.#identify = identify;
    this.#baseline = baseline;
    const { graph, uids } = simulated.revision;
    this.#nodes = new Set(Object.keys(graph.nodes).map((address) => uids.get(address as Address)));
    for (const { uid, name, steps, sources, spec } of simulated.routing.routes.values()) {
      for (const [index, source] of sources.entries()) this.#sourceNames.set(source, spec.when.source[index] as string);
      if (steps.some(({ transform }) => transform === STAND_IN))
        this.#chains.set(uid, chainsOf(graph, findNode(graph, 'route', name) as RouteSpec, revalued));
    }
    const routes = [...simulated.routing.routes.values()];
    const hasSpend = (actor: Uid): boolean => [this, baseline].some((side) => side?.simulated.actors.get(actor)?.spend);
    const isSame = ({ uid, actor }: Route): boolean =>
      !!baseline && !hasSpend(actor) && baseline.#signatureOf(uid) === this.#signatureOf(uid);
    this.unchanged = new Set(routes.filter(isSame).map(({ uid }) => uid));
    const own = routes.filter(({ uid }) => !this.unchanged.has(uid));
    this.#simulator = new Simulator(
      { ...simulated, routing: new Routing(simulated.routing.serial, simulated.routing.maxHops, own) },
      {
        prepare: (job) => this.#prepare(job),
        observe: (changes) => this.#observe(changes),
        delivered: ({ route }) => void this.#countsOf(route).wakes++,
        reply: ({ route }) => {
          const costUsd = this.#prices.get(route);
          return costUsd === undefined ? TAKEN_AT_ONCE : { ...TAKEN_AT_ONCE, costUsd };
        },
      },
    );
  }

  /**
   * A wake costs the average of its route's past wakes with that actor, or else of all that actor's. It is rounded up,
   * so that the wakes which reached a limit also reach it here.
   */
  priceFrom(costs: readonly PastCost[]): void {
    const byActor = groupBy(costs, ({ actor }) => this.#identify(`actor.${actor}`));
    for (const { uid, actor } of this.simulated.routing.routes.values()) {
      const ofActor = byActor.get(actor) ?? [];
      const ofRoute = ofActor.filter(({ route }) => this.#identify(`route.${route}`) === uid);
      const known = ofRoute.length > 0 ? ofRoute : ofActor;
      const sum = (field: 'usd' | 'wakes'): number => known.reduce((total, cost) => total + cost[field], 0);
      if (known.length > 0) this.#prices.set(uid, Math.ceil((sum('usd') / sum('wakes')) * 1e6) / 1e6);
    }
  }

  /** Gives, for each event, what each route that matched it first decided. */
  async feed(page: readonly Recording[]): Promise<Outcome[][]> {
    this.#firstSeq += this.#page.length;
    this.#page = page;
    this.#outcomes = page.map(() => []);
    await this.#simulator.feed(page.map((recording, index) => this.#stored(recording, this.#firstSeq + index)));
    return this.#outcomes;
  }

  /** Call it on the baseline first, since the counts of unchanged routes are copied from there. */
  async finish(until: number): Promise<void> {
    await this.#simulator.advance(until);
    for (const [route, waiting] of this.#simulator.backlog()) this.#countsOf(route).waiting = waiting;
    for (const { route } of this.#simulator.unapproved) {
      const counts = this.#countsOf(route);
      counts.unapproved = (counts.unapproved ?? 0) + 1;
    }
    for (const [route, counts] of this.counts) {
      const price = this.#prices.get(route);
      if (price !== undefined) counts.costUsd = Number((counts.wakes * price).toFixed(4));
    }
    for (const [route, counts] of this.#baseline?.counts ?? [])
      if (this.unchanged.has(route)) this.counts.set(route, counts);
  }

  has(uid: Uid): boolean {
    return this.#nodes.has(uid);
  }

  /** `outcome` is absent where the route did not match. */
  resultOf(uid: Uid, outcome: Outcome | undefined, event: OrgEvent): RouteResult {
    const route = this.simulated.routing.routes.get(uid);
    if (!route) return { state: 'unmatched', reason: { code: 'no_such_route' } };
    return resultOn(route, event, outcome);
  }

  /** The event as this graph's source would have given it. */
  eventOf(recording: Recording): OrgEvent {
    return this.#stored(recording, 0).event;
  }

  #stored({ at, source: recorded, event, bytes, hops, caused_by, happening }: Recording, seq: number): StoredEvent {
    const source = this.#identify(`source.${recorded}`) ?? NO_SOURCE;
    const name = this.#sourceNames.get(source) ?? recorded;
    const causeRoute = caused_by === undefined ? undefined : this.#identify(`route.${caused_by}`);
    const named = event.source === name ? event : { ...event, source: name };
    return { seq, at, source, event: named, bytes, hops, causeRoute, happening };
  }

  #signatureOf(uid: Uid): string {
    const { sources, actor } = this.simulated.routing.routes.get(uid) ?? {};
    return canonicalJson([this.simulated.parts.get(uid), this.#chains.get(uid), sources, actor]);
  }

  #prepare(job: Job): void {
    const { uid } = job.route;
    const chains = this.#chains.get(uid);
    if (!chains) return;
    const { decisions = [] } = this.#page[job.stored.seq - this.#firstSeq] as Recording;
    const own = decisions.filter(({ route }) => this.#identify(`route.${route}`) === uid);
    job.steps = withDecisions(job.steps, chains, own);
  }

  #observe({ outcomes }: Changes): void {
    for (const outcome of outcomes) {
      // This event goes through its transforms again at once, and only that later outcome counts.
      if (outcome.dueAt === 0) continue;
      const counts = this.#countsOf(outcome.route);
      if (stateOf(outcome) === 'unknown' && counts.unknown++ === 0)
        this.unknownReasons.set(outcome.route, outcome.reason as Reason);
      const own = this.#outcomes[outcome.stored.seq - this.#firstSeq];
      if (own && !own.some(({ route }) => route === outcome.route)) own.push(outcome);
    }
  }

  #countsOf(route: Uid): ReplayCounts {
    return obtain(this.counts, route, noCounts);
  }
}

export function noCounts(): ReplayCounts {
  return { wakes: 0, waiting: 0, unknown: 0 };
}
