import { isDeepStrictEqual } from 'node:util';
import { Budget } from '../../base/budget';
import { parseRate } from '../../base/units';
import { Breaker } from './breaker';
import { StartBudget } from './budgets';
import type { RouteRules } from './rules';

/** The limits that one route has of its own, and how much of each has been used. */
export interface RouteLimits {
  rules: RouteRules;
  rate?: Budget;
  budget?: StartBudget;
  /** Takes the place of the actor's breaker. */
  breaker?: Breaker;
}

/**
 * `earlier` are the route's limits under the previous revision: what was used of them still counts.
 * `running` gives the start of each of the route's attempts that is under way.
 */
export function limitsFor(
  rules: RouteRules,
  earlier: RouteLimits | undefined,
  running: () => number[],
  now: number,
): RouteLimits {
  const { max_rate, circuit_breaker } = rules.spec.then.delivery ?? {};
  const { budget } = rules.policy;
  const keepsBreaker =
    earlier?.rules.actor === rules.actor &&
    isDeepStrictEqual(earlier.rules.spec.then.delivery?.circuit_breaker, circuit_breaker);
  return {
    rules,
    rate: max_rate === undefined ? undefined : new Budget(parseRate(max_rate), earlier?.rate?.spent(now)),
    budget: budget && new StartBudget(budget, earlier?.budget?.taken(now) ?? [], running()),
    breaker: keepsBreaker ? earlier.breaker : circuit_breaker && new Breaker(circuit_breaker),
  };
}
