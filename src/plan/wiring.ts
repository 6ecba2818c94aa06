// The routes that use each changed node, and the part of the graph that a diagram shows.
import { groupBy } from '../base/collections';
import { type Address, addressOf, type Kind } from '../graph/address';
import { type Graph, nodesOf } from '../graph/graph';
import type { NodeSpec, RouteSpec } from '../graph/specs';
import type { GraphDiff } from './diff';
import { followMoves, renamer } from './moves';
import type { Change, Picture } from './plan';

/** More than this is no longer a picture that anyone can read. */
const MAX_DRAWN_ROUTES = 25;

export function detailOf(spec: NodeSpec): string {
  if (spec.kind === 'route') {
    const { source } = spec.when;
    return `${source.length === 1 ? source[0] : source.join(', ')} → ${spec.then.actor}`;
  }
  return spec.kind === 'source' && spec.poll ? `${spec.plugin}, every ${spec.poll.interval}` : spec.plugin;
}

/** By address, the names of the routes that use each of `specs`. */
export function routesUsing(graph: Graph, specs: readonly NodeSpec[]): Map<Address, string[]> {
  const byName = (kind: Kind): Map<string, string[]> =>
    new Map(specs.flatMap((spec) => (spec.kind === kind ? [[spec.name, []]] : [])));
  const users = { source: byName('source'), actor: byName('actor'), transform: byName('transform') };
  const note = (routes: string[] | undefined, route: string): void => {
    if (routes && routes.at(-1) !== route) routes.push(route);
  };
  for (const { name, when, then, transforms = [] } of specs.length > 0 ? nodesOf(graph, 'route') : []) {
    for (const source of when.source) note(users.source.get(source), name);
    for (const { ref } of transforms) note(users.transform.get(ref), name);
    note(users.actor.get(then.actor), name);
  }
  return new Map(
    Object.entries(users).flatMap(([kind, named]) =>
      [...named].map(([name, routes]) => [`${kind}.${name}` as Address, routes.sort()]),
    ),
  );
}

/** Draws the changed routes, removals first, and then the routes that use another changed node. */
export function pictureOf({ applied, desired, moves }: GraphDiff, changes: readonly Change[]): Picture {
  const rename = renamer(moves);
  const affected = new Map<Address, Address | undefined>();
  const byAction = groupBy(changes, ({ action }) => action);
  for (const action of ['remove', 'change', 'move', 'add'] as const) {
    for (const { address, from } of byAction.get(action) ?? []) {
      if (address.startsWith('route.')) affected.set(address, from);
    }
  }
  for (const { routes } of changes.filter(({ action }) => action === 'change' || action === 'move')) {
    for (const name of routes) affected.set(`route.${name}`, affected.get(`route.${name}`));
  }

  const edges: Picture['edges'] = [];
  for (const address of [...affected.keys()].slice(0, MAX_DRAWN_ROUTES)) {
    const old = applied.nodes[affected.get(address) ?? address] as RouteSpec | undefined;
    const before = linksOf(old && followMoves(old, rename));
    const after = linksOf(desired.nodes[address] as RouteSpec);
    for (const [key, link] of before) if (!after.has(key)) edges.push({ ...link, action: 'remove' });
    for (const [key, link] of after) edges.push({ ...link, action: before.has(key) ? 'keep' : 'add' });
  }
  return { edges, omitted: Math.max(0, affected.size - MAX_DRAWN_ROUTES) };
}

function linksOf(route: RouteSpec | undefined): Map<string, { from: Address; to: Address }> {
  if (!route) return new Map();
  const address = addressOf(route);
  const links: { from: Address; to: Address }[] = [
    ...route.when.source.map((name) => ({ from: `source.${name}` as const, to: address })),
    ...(route.transforms ?? []).map(({ ref }) => ({ from: `transform.${ref}` as const, to: address })),
    { from: address, to: `actor.${route.then.actor}` },
  ];
  return new Map(links.map((link) => [`${link.from} ${link.to}`, link]));
}
