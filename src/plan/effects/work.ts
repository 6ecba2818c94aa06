// How much unfinished work each node has, and the sentences that say what becomes of it.
import { counted } from '../../base/text';
import type { Address } from '../../graph/address';
import type { Backlog, QueueState, RouteBacklog } from '../../graph/records';
import type { Effect } from '../plan';

/** What the store says of unfinished work. Nodes have the names that they were applied with. */
export interface StoredWork {
  backlog: Backlog;
  /** For each changed route that will have an inbox: how many of its waiting events will be past its `inbox_ttl`. */
  expired: ReadonlyMap<string, { count: number; isExact: boolean }>;
}

/** Without a store to ask, as with `--base`, counts are undefined and an effect speaks of "any" work. */
export class Work {
  readonly stored: StoredWork | undefined;
  readonly #byRoute: Map<string, RouteBacklog>;

  constructor(stored: StoredWork | undefined) {
    this.stored = stored;
    this.#byRoute = new Map(stored?.backlog.routes.map((each) => [each.route, each]));
  }

  get routes(): string[] {
    return [...this.#byRoute.keys()];
  }

  count(route: string, states: readonly QueueState[]): number | undefined {
    const backlog = this.#byRoute.get(route);
    return this.stored && states.reduce((sum, state) => sum + (backlog?.[state] ?? 0), 0);
  }

  isPaused(address: Address): boolean {
    return this.stored?.backlog.paused.includes(address) === true;
  }

  /** What happens to a route's work in these states. There is no effect if it has none. */
  effect(code: Effect['code'], route: string, states: QueueState[], outcome: string): Effect[] {
    return effectOn(code, this.count(route, states), states, outcome);
  }
}

/** `outcome` is worded for several, as in "will become dead letters". */
export function effectOn(
  code: Effect['code'],
  count: number | undefined,
  states: QueueState[],
  outcome: string,
): Effect[] {
  if (count === 0) return [];
  const areWakes = states.includes('queued') || states.includes('unapproved');
  const noun = `${states.join(' or ')} ${areWakes ? 'wake' : 'event'}`;
  if (count === undefined) return [{ code, states, message: `Any ${noun}s ${outcome}` }];
  const agreed = count === 1 ? outcome.replace('dead letters', 'a dead letter').replace('their', 'its') : outcome;
  return [{ code, states, count, message: `${counted(count, noun)} ${agreed}` }];
}
