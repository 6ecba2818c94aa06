import { type Graph, nodesOf } from '../../graph/graph';
import type { RiskNote } from '../../graph/risk';
import type { RouteSpec } from '../../graph/specs';
import type { PluginFacts } from '../facts';
import { renamer } from '../moves';
import type { RiskContext } from './rule';

/** A route from a source to an agent. */
interface Exposure {
  source: string;
  route: RouteSpec;
}

/** Each source and agent between which unsigned requests newly get through, with the first route that takes them. */
export function unsignedSources({ diff, facts, reach }: RiskContext): RiskNote[] {
  if (diff.nodes.length === 0) return [];
  const unsigned = unsignedIn(diff.desired, facts);
  if (unsigned.size === 0) return [];
  const wasUnsigned = unsignedIn(diff.applied, facts);
  const rename = renamer(diff.moves);
  const connected = new Set<string>();
  const exposed = new Set<string>();
  for (const { source, route } of exposures(diff.applied, facts)) {
    const pair = `${rename('source', source)} ${rename('actor', route.then.actor)}`;
    connected.add(pair);
    if (wasUnsigned.has(source) && !demandsSignature(route)) exposed.add(pair);
  }
  const gains = new Map(reach?.map(({ source, actor, gain }) => [`${source} ${actor}`, gain]));
  const notes: RiskNote[] = [];
  for (const { source, route } of exposures(diff.desired, facts)) {
    const { actor } = route.then;
    const pair = `${source} ${actor}`;
    if (!unsigned.has(source) || exposed.has(pair) || demandsSignature(route)) continue;
    exposed.add(pair);
    // Reach also sees a signature that a transform demands. It does not see an actor become an agent.
    const gain = gains.get(pair);
    if (reach && !gain?.unsigned && (gain || connected.has(pair))) continue;
    const message = `source.${source} checks no signature, and now reaches the agent actor.${actor}`;
    notes.push({ code: 'unsigned-source', address: `route.${route.name}`, message, identity: [source, actor] });
  }
  return notes;
}

function demandsSignature({ when }: RouteSpec): boolean {
  return when.filter?.['provenance.verified'] === true;
}

/** The sources that take some requests without a signature. */
function unsignedIn(graph: Graph, facts: PluginFacts): Set<string> {
  const unsigned = nodesOf(graph, 'source').filter((source) => facts.intake(source).push === 'unsigned');
  return new Set(unsigned.map(({ name }) => name));
}

/** An actor that is sent a prompt counts as an agent, even behind a webhook. */
function exposures(graph: Graph, facts: PluginFacts): Exposure[] {
  const agents = new Set(nodesOf(graph, 'actor').flatMap((actor) => (facts.isAgent(actor) ? [actor.name] : [])));
  const found: Exposure[] = [];
  for (const route of nodesOf(graph, 'route')) {
    if (!route.with && !agents.has(route.then.actor)) continue;
    for (const source of route.when.source) found.push({ source, route });
  }
  return found;
}
