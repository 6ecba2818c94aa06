// Loops between actors and sources, as far as the graph shows them.
import { obtain } from '../base/collections';
import { textOf } from '../base/json';
import { type Address, nameOf, SYSTEM_SOURCE } from './address';
import { DEFAULTS } from './defaults';
import { allNodes, findNode, type Graph } from './graph';
import type { ActorSpec, RouteSpec, SourceSpec } from './specs';

/** What `findCycles` needs to know about plugins. The catalog has this form. */
export interface PluginTraits {
  find(role: 'actor' | 'source', plugin: string): Traits | undefined;
}

interface Traits {
  name: string;
  agent?: boolean;
  reportsStop?: boolean;
  silencesHooks?: boolean;
  types?: string[];
  intake?(config: SourceSpec['config']): { namespaces?: string[] };
}

/** Routes that can wake one another in a loop. Loops that share a route or an actor count as one. */
export interface Cycle {
  routes: string[];
  actors: string[];
  sources: string[];
  /** One shortest way round: the first route follows the last. */
  path: { source: string; route: string; actor: string }[];
  /** The links that close it: what each actor does comes back through a source. */
  feedback: { actor: string; source: string }[];
  /** What ends or slows it, each as a phrase. */
  bounds: string[];
}

// A vertex is `route.<name>`, `actor.<name>`, `source.<name>`, or one of these two, for the system source's events about
// runs and about dead letters.
const RUNS = 'system.runs';
const FAILURES = 'system.failures';
type Edges = Map<string, string[]>;

export function findCycles(graph: Graph, plugins: PluginTraits): Cycle[] {
  const edges: Edges = new Map();
  const link = (from: string, to: string): void => void obtain(edges, from, () => []).push(to);
  const nodes = allNodes(graph);
  const actors = nodes.filter((spec) => spec.kind === 'actor');
  const sources = nodes.filter((spec) => spec.kind === 'source');
  const sessions = sources.filter(({ plugin }) => plugins.find('source', plugin)?.types?.includes('actor.stopped'));
  const sourcesOfActors = new Set<string>([SYSTEM_SOURCE]);
  for (const actor of actors) {
    const { agent, reportsStop, silencesHooks } = plugins.find('actor', actor.plugin) ?? {};
    link(`actor.${actor.name}`, FAILURES);
    if (reportsStop) link(`actor.${actor.name}`, RUNS);
    // A run whose end the system source reports gives no second event through the agent's own hook.
    for (const { name } of [
      ...(agent && !silencesHooks ? sessions : []),
      ...postedTo(actor, graph, sources, plugins),
    ]) {
      link(`actor.${actor.name}`, `source.${name}`);
      sourcesOfActors.add(name);
    }
  }
  let anyRouteListens = false;
  for (const route of nodes) {
    if (route.kind !== 'route') continue;
    const listenedTo = route.when.source.filter((name) => sourcesOfActors.has(name));
    if (listenedTo.length === 0) continue;
    anyRouteListens = true;
    link(`route.${route.name}`, `actor.${route.then.actor}`);
    for (const name of listenedTo) {
      const from = name === SYSTEM_SOURCE ? systemCauses(route, edges) : [`source.${name}`];
      for (const vertex of from) link(vertex, `route.${route.name}`);
    }
  }
  if (!anyRouteListens) return [];
  return components(edges)
    .map((members) => cycleOf(graph, plugins, edges, members))
    .sort((a, b) => (`${a.routes[0]}` < `${b.routes[0]}` ? -1 : 1));
}

/** The sources that an actor's URL leads back to. */
function postedTo({ config }: ActorSpec, graph: Graph, sources: SourceSpec[], plugins: PluginTraits): SourceSpec[] {
  const [, origin = '', prefix, name = ''] = /^(.*?)\/(webhook|hooks)\/([^/?#]+)/.exec(textOf(config.url)) ?? [];
  if (prefix === 'webhook') return [findNode(graph, 'source', name) ?? []].flat();
  // Many services have a /hooks/ of their own.
  if (!prefix || !/\/\/(?:localhost|127\.|\[::1\])|\$\{/.test(origin)) return [];
  const taking = (namespace: string): SourceSpec[] =>
    sources.filter(({ plugin, config }) =>
      plugins.find('source', plugin)?.intake?.(config).namespaces?.includes(namespace),
    );
  return taking(name).length > 0 ? taking(name) : taking('*');
}

/** The vertices that lead to a route on the system source: `RUNS`, `FAILURES`, or the actors that its filter names. */
function systemCauses({ when }: RouteSpec, edges: Edges): string[] {
  const wanted = (path: string): string[] | undefined =>
    when.filter?.[path] === undefined ? undefined : [when.filter[path]].flat().map(String);
  const kinds = when.kinds ?? wanted('provenance.platform_event');
  const takes = (type: string, ...beginnings: string[]): boolean =>
    (when.events?.some((each) => each === type) ?? true) &&
    (kinds?.some((kind) => {
      const [fixed = ''] = kind.split(/[*?[{!$]/);
      return beginnings.some((each) => each.startsWith(fixed) || fixed.startsWith(each));
    }) ??
      true);
  const vertices = [
    ...(takes('actor.stopped', 'session.') || takes('resource.changed', 'run.', 'tool.') ? [RUNS] : []),
    ...(takes('resource.changed', 'delivery.') ? [FAILURES] : []),
  ];
  const named = wanted('payload.actor');
  if (!named || named.some((name) => name.includes('${'))) return vertices;
  const reports = (actor: string): boolean => vertices.some((vertex) => edges.get(actor)?.includes(vertex));
  return named.map((name) => `actor.${name}`).filter(reports);
}

/** Kosaraju's strongly connected components of two or more vertices, without recursion. */
function components(edges: Edges): Set<string>[] {
  const reversed: Edges = new Map();
  for (const [from, targets] of edges) for (const to of targets) obtain(reversed, to, () => []).push(from);
  const explore = (links: Edges, start: string, seen: Set<string>): string[] => {
    const finished: string[] = [];
    const stack = seen.has(start) ? [] : [{ vertex: start, next: 0 }];
    seen.add(start);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const to = links.get(top.vertex)?.[top.next++];
      if (to === undefined) finished.push(stack.pop()?.vertex ?? '');
      else if (!seen.has(to)) stack.push({ vertex: to, next: 0 });
      if (to !== undefined) seen.add(to);
    }
    return finished;
  };
  const visited = new Set<string>();
  const assigned = new Set<string>();
  const order = [...edges.keys()].flatMap((vertex) => explore(edges, vertex, visited)).reverse();
  return order.map((vertex) => new Set(explore(reversed, vertex, assigned))).filter(({ size }) => size > 1);
}

function cycleOf(graph: Graph, plugins: PluginTraits, edges: Edges, members: Set<string>): Cycle {
  const named = (kind: string): string[] =>
    [...members].flatMap((vertex) => (vertex.startsWith(`${kind}.`) ? vertex.slice(kind.length + 1) : [])).sort();
  const routes = named('route').flatMap((name) => findNode(graph, 'route', name) ?? []);
  const sourcesOf = ({ when }: RouteSpec): string[] =>
    when.source.filter((name) => name === SYSTEM_SOURCE || members.has(`source.${name}`));
  const path = shortestCycle(edges, members, `route.${routes[0]?.name}`).flatMap((vertex) => {
    const route = graph.nodes[vertex as `route.${string}`];
    return route?.kind === 'route'
      ? { source: sourcesOf(route)[0] ?? '', route: route.name, actor: route.then.actor }
      : [];
  });
  const sources = [...new Set(routes.flatMap(sourcesOf))].sort();
  const feedback = named('actor').flatMap((actor) => {
    const onward = (edges.get(`actor.${actor}`) ?? []).filter((vertex) => members.has(vertex));
    const through = onward.map((vertex) => (vertex.startsWith('source.') ? nameOf(vertex as Address) : SYSTEM_SOURCE));
    return [...new Set(through)].map((source) => ({ actor, source }));
  });
  return {
    routes: named('route'),
    actors: named('actor'),
    sources,
    path,
    feedback,
    bounds: boundsOf(graph, plugins, routes, sources),
  };
}

function shortestCycle(edges: Edges, members: Set<string>, start: string): string[] {
  const before = new Map<string, string>();
  const queue = [start];
  for (const vertex of queue) {
    for (const to of edges.get(vertex) ?? []) {
      if (!members.has(to) || before.has(to)) continue;
      before.set(to, vertex);
      queue.push(to);
    }
  }
  const cycle: string[] = [];
  for (let at = before.get(start); at !== undefined && at !== start; at = before.get(at)) cycle.push(at);
  return [start, ...cycle.reverse()];
}

function boundsOf(graph: Graph, plugins: PluginTraits, routes: RouteSpec[], sources: string[]): string[] {
  const isSession = (name: string): boolean =>
    plugins.find('source', findNode(graph, 'source', name)?.plugin ?? '')?.types?.includes('actor.stopped') === true;
  // The end of an agent's session is tied to the wake only if the agent hands the wake's id on.
  const condition = sources.some(isSession) ? ", if the wake's id comes back" : '';
  const [only] = routes;
  const bounds =
    routes.length === 1 && !only?.when.include_own
      ? [`${only?.name} ignores its own output${condition}`]
      : [`max_hops ${graph.settings.max_hops ?? DEFAULTS.max_hops}${condition}`];
  for (const { name, wake = {}, then } of routes) {
    const { agent } = plugins.find('actor', findNode(graph, 'actor', then.actor)?.plugin ?? '') ?? {};
    const budget = wake.budget ?? (agent ? DEFAULTS.agent.budget : 'none');
    if (budget !== 'none') bounds.push(`budget ${budget} on ${name}`);
    if (wake.cooldown) bounds.push(`cooldown ${wake.cooldown} on ${name}`);
    if (wake.mode === 'digest') bounds.push(`${name} is a digest`);
  }
  return bounds;
}
