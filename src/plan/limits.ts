// The limits on how often a route wakes its actor, with their defaults filled in.
import { parseDuration, parseRate } from '../base/units';
import { type ApprovalMode, defaultApproval } from '../graph/approval';
import { DEFAULTS } from '../graph/defaults';
import { findNode, type Graph } from '../graph/graph';
import type { RouteSpec } from '../graph/specs';
import { hasReference } from '../graph/variables';
import type { PluginFacts } from './facts';

export const NO_LIMIT = 'none';

const HOUR_MS = parseDuration('1h');

/** The budget that the route has if it states none. */
export function defaultBudget(route: RouteSpec, graph: Graph, facts: PluginFacts): string {
  const actor = findNode(graph, 'actor', route.then.actor);
  return actor && facts.isAgent(actor) ? DEFAULTS.agent.budget : NO_LIMIT;
}

/** The `wake.approval` that the route has if it states none. */
export function defaultApprovalOf(route: RouteSpec, graph: Graph, facts: PluginFacts): ApprovalMode {
  const actor = findNode(graph, 'actor', route.then.actor);
  return defaultApproval(actor && facts.isAgent(actor));
}

export function approvalOf(route: RouteSpec, graph: Graph, facts: PluginFacts): ApprovalMode {
  return route.wake?.approval ?? defaultApprovalOf(route, graph, facts);
}

/** The most wakes that a rate allows in any one hour. A variable may hold any rate, so it gives NaN. */
export function mostInAnHour(rate: string): number {
  if (rate === NO_LIMIT) return Number.POSITIVE_INFINITY;
  if (hasReference(rate)) return Number.NaN;
  const { count, perMs } = parseRate(rate);
  return count * Math.ceil(HOUR_MS / perMs);
}

/** Whether a rate allows more wakes than another, in an hour or in the long run. Neither may hold a variable. */
export function allowsMore(rate: string, other: string): boolean {
  if (rate === NO_LIMIT || other === NO_LIMIT) return other !== NO_LIMIT;
  const own = parseRate(rate);
  const others = parseRate(other);
  return own.count * others.perMs > others.count * own.perMs || mostInAnHour(rate) > mostInAnHour(other);
}
