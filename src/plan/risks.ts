// The changes that a reviewer should look at twice.
import { type Graph, nodesOf } from '../graph/graph';
import type { RouteSpec } from '../graph/specs';
import type { GraphDiff } from './diff';
import type { PluginFacts } from './facts';
import { renamer } from './moves';
import type { Change, Risk } from './plan';
import { secretRisks } from './secret-hosts';
import { wideningRisks } from './widening';

export function findRisks(diff: GraphDiff, changes: readonly Change[], facts: PluginFacts): Risk[] {
  if (changes.length === 0) return [];
  return [
    ...deadLetters(changes),
    ...unsignedSources(diff, facts),
    ...secretRisks(diff, facts),
    ...newCycles(diff, facts),
    ...wideningRisks(diff),
  ];
}

function deadLetters(changes: readonly Change[]): Risk[] {
  const risks: Risk[] = [];
  for (const { address, effects } of changes) {
    for (const { code, count, message } of effects) {
      if (code === 'dead-letters' && count) risks.push({ code, address, message });
    }
  }
  return risks;
}

function unsignedSources({ applied, desired, moves }: GraphDiff, facts: PluginFacts): Risk[] {
  const rename = renamer(moves);
  const known = new Set<string>();
  for (const { source, route } of exposures(applied, facts)) {
    known.add(`${rename('source', source)} ${rename('actor', route.then.actor)}`);
  }
  return exposures(desired, facts).flatMap(({ source, route }): Risk[] => {
    if (known.has(`${source} ${route.then.actor}`)) return [];
    const message = `source.${source} checks no signature, and now reaches the agent actor.${route.then.actor}`;
    return [{ code: 'unsigned-source', address: `route.${route.name}`, message }];
  });
}

/**
 * The first route by which each unsigned source can wake each agent. Whatever is sent a prompt is one, be it behind a
 * webhook.
 */
function exposures(graph: Graph, facts: PluginFacts): { source: string; route: RouteSpec }[] {
  const agents = new Set(nodesOf(graph, 'actor').flatMap((actor) => (facts.isAgent(actor) ? [actor.name] : [])));
  const open = nodesOf(graph, 'source').filter((source) => facts.intake(source).push === 'unsigned');
  const reached = new Map(open.map(({ name }) => [name, new Set<string>()]));
  const found: { source: string; route: RouteSpec }[] = [];
  for (const route of reached.size > 0 ? nodesOf(graph, 'route') : []) {
    const { when, then } = route;
    for (const source of when.source) {
      const actors = reached.get(source);
      if (!actors || actors.has(then.actor) || !(route.with || agents.has(then.actor))) continue;
      if (when.filter?.['provenance.verified'] === true) continue;
      actors.add(then.actor);
      found.push({ source, route });
    }
  }
  return found;
}

/** A loop is new if it takes in a route that was in none, or joins loops that were apart. */
function newCycles({ applied, desired, moves }: GraphDiff, facts: PluginFacts): Risk[] {
  const cycles = facts.cycles(desired);
  if (cycles.length === 0) return [];
  const rename = renamer(moves);
  const known = facts.cycles(applied).map((routes) => new Set(routes.map((name) => rename('route', name))));
  return cycles.flatMap((routes): Risk[] => {
    if (known.some((old) => routes.every((name) => old.has(name)))) return [];
    const newcomer = routes.find((name) => !known.some((old) => old.has(name))) ?? routes[0];
    const named = routes.slice(0, 8).map((name) => `route.${name}`);
    const message = `A new cycle: actors can wake each other through ${named.join(', ')}${routes.length > 8 ? ' and more' : ''}`;
    return [{ code: 'new-cycle', address: `route.${newcomer}`, message }];
  });
}
