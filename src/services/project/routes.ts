import { basename } from 'node:path';
import type { Diagnostic } from '../../base/diagnostic';
import type { JsonObject } from '../../base/json';
import { namesFor } from '../../control/node-names';
import { addressOf, SYSTEM_SOURCE } from '../../graph/address';
import { type Cycle, findCycles } from '../../graph/cycles';
import { allNodes, type Graph, nodesOf } from '../../graph/graph';
import type { RouteSpec } from '../../graph/specs';
import type { Host } from '../host';
import { currentGraph } from './current-graph';
import { effectiveSpec } from './effective';

export interface RouteMapFilter {
  source?: string;
  actor?: string;
}

/** The routes that a filter leaves, and what they touch. With no filter, unused nodes are there too. */
export interface RouteMap {
  project: string;
  /** The whole graph, for a view that opens a route to show its transforms and prompt. */
  graph: Graph;
  routes: RouteSpec[];
  sources: string[];
  actors: string[];
  transforms: string[];
  cycles: Cycle[];
  warnings: Diagnostic[];
  /** The effective spec of each node that is shown, by address. Only JSON has them, so they are made on request. */
  specs(): Record<string, JsonObject>;
}

export async function routeMapOf(host: Host, { source, actor }: RouteMapFilter = {}): Promise<RouteMap> {
  const { graph, diagnostics, place } = await currentGraph(host);
  const declared = (kind: 'source' | 'actor' | 'transform'): string[] => nodesOf(graph, kind).map(({ name }) => name);
  const sources = source === undefined ? undefined : namesFor('source', source, [...declared('source'), SYSTEM_SOURCE]);
  const actors = actor === undefined ? undefined : namesFor('actor', actor, declared('actor'));
  const routes = nodesOf(graph, 'route').filter(
    ({ when, then }) =>
      (!sources || when.source.some((name) => sources.includes(name))) && (!actors || actors.includes(then.actor)),
  );
  const isWhole = source === undefined && actor === undefined;
  const involved = (kind: 'source' | 'actor' | 'transform', used: string[]): string[] => [
    ...new Set([...(isWhole ? declared(kind) : []), ...used]),
  ];
  const shown = new Set(routes.map(({ name }) => name));
  const routeMap: RouteMap = {
    project: graph.settings.name ?? basename(place.dir),
    graph,
    routes,
    sources: involved(
      'source',
      routes.flatMap(({ when }) => when.source),
    ),
    actors: involved(
      'actor',
      routes.map(({ then }) => then.actor),
    ),
    transforms: involved(
      'transform',
      routes.flatMap(({ transforms = [] }) => transforms.map(({ ref }) => ref)),
    ),
    cycles: findCycles(graph, host.plugins).filter((cycle) => cycle.routes.some((name) => shown.has(name))),
    warnings: isWhole ? diagnostics : [],
    specs() {
      const { sources, actors, transforms } = routeMap;
      const names = { route: shown, source: new Set(sources), actor: new Set(actors), transform: new Set(transforms) };
      const specs = allNodes(graph).filter(({ kind, name }) => (kind === 'logger' ? isWhole : names[kind].has(name)));
      return Object.fromEntries(specs.map((spec) => [addressOf(spec), effectiveSpec(spec, graph, host.plugins)]));
    },
  };
  return routeMap;
}
