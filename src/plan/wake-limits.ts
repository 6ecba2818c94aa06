// The most wakes that each agent can get in an hour, over all of its routes.
import { DEFAULTS } from '../graph/defaults';
import { type Graph, nodesOf } from '../graph/graph';
import type { ActorSpec, RouteSpec } from '../graph/specs';
import type { GraphDiff } from './diff';
import type { PluginFacts } from './facts';
import { defaultBudget, mostInAnHour, NO_LIMIT } from './limits';
import { renamer } from './moves';
import type { WakeLimit } from './plan';

/** For each agent that is changed, or that has or had a route that is. */
export function wakeLimitsOf({ applied, desired, nodes, moves }: GraphDiff, facts: PluginFacts): WakeLimit[] {
  const rename = renamer(moves);
  const touched = new Set<string>();
  for (const { before, after } of nodes) {
    if (before?.kind === 'route') touched.add(rename('actor', before.then.actor));
    if (after?.kind === 'route') touched.add(after.then.actor);
    if (after?.kind === 'actor') touched.add(after.name);
  }
  const agents = nodesOf(desired, 'actor').filter((actor) => touched.has(actor.name) && facts.isAgent(actor));
  if (agents.length === 0) return [];
  const names = new Set(agents.map(({ name }) => name));
  const before = mostByAgent(applied, names, (name) => rename('actor', name), facts);
  const after = mostByAgent(desired, names, (name) => name, facts);
  return agents
    .map((agent) => ({
      actor: agent.name,
      before: asLimit(before.get(agent.name)),
      after: asLimit(after.get(agent.name)),
      spend: spendOf(agent, facts),
    }))
    .sort((a, b) => (a.actor < b.actor ? -1 : 1));
}

function spendOf(agent: ActorSpec, facts: PluginFacts): WakeLimit['spend'] {
  const { spend: limit, concurrency = DEFAULTS.agent.concurrency } = agent;
  return limit === undefined ? undefined : { limit, concurrency, bounded: facts.boundsCost(agent) };
}

/** `agents` and the result have the names that actors will have, which `newName` gives for those of `graph`. */
function mostByAgent(
  graph: Graph,
  agents: ReadonlySet<string>,
  newName: (actor: string) => string,
  facts: PluginFacts,
): Map<string, number> {
  const totals = new Map<string, number>();
  for (const route of nodesOf(graph, 'route')) {
    const actor = newName(route.then.actor);
    if (agents.has(actor)) totals.set(actor, (totals.get(actor) ?? 0) + mostOnRoute(route, graph, facts));
  }
  return totals;
}

/** A cooldown or a schedule bounds nothing, since each key has its own and a full batch is split. */
function mostOnRoute(route: RouteSpec, graph: Graph, facts: PluginFacts): number {
  const budget = route.wake?.budget ?? defaultBudget(route, graph, facts);
  return Math.min(mostInAnHour(budget), mostInAnHour(route.then.delivery?.max_rate ?? NO_LIMIT));
}

function asLimit(most = 0): WakeLimit['after'] {
  if (Number.isNaN(most)) return 'unknown';
  return Number.isFinite(most) ? most : 'unlimited';
}
