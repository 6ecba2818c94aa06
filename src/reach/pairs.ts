// Finds the sources and actors between which a change may matter, with their routes on both sides.
import { obtain } from '../base/collections';
import { type Address, type Kind, nameOf } from '../graph/address';
import { findNode, type Graph, type Move, nodesOf } from '../graph/graph';
import type { NodeSpec, RouteSpec } from '../graph/specs';
import { RouteSet } from './route-set';
import type { Wiring } from './wiring';

/** Two graphs and what differs between them, as a plan's diff has it. */
export interface Comparison {
  applied: Graph;
  desired: Graph;
  nodes: readonly { address: Address; from?: Address; before?: NodeSpec; after?: NodeSpec }[];
  moves: readonly Move[];
  revalued: ReadonlySet<string>;
}

/** One graph's routes between a source and an actor. */
export interface Side {
  set: RouteSet;
  /** The source's name in this graph. */
  source: string;
  /** The routes that the other graph does not have just as they are here. */
  touched: RouteSpec[];
  /** A route's name in the new graph. */
  nameOf(route: RouteSpec): string;
  /** The same route in the other graph, wherever it leads there. */
  twinOf(route: RouteSpec): RouteSpec | undefined;
}

/** Named as in the new graph. */
export interface Pair {
  source: string;
  actor: string;
  isSourceChanged: boolean;
  before: Side;
  after: Side;
}

export function touchedPairs({ nodes, moves }: Comparison, before: Wiring, after: Wiring): Pair[] {
  const newNames = new Map(moves.map(({ from, to }) => [from, nameOf(to)]));
  const oldNames = new Map(moves.map(({ from, to }) => [to, nameOf(from)]));
  const newName = (kind: Kind, name: string): string =>
    newNames.size === 0 ? name : (newNames.get(`${kind}.${name}`) ?? name);
  const oldName = (kind: Kind, name: string): string => oldNames.get(`${kind}.${name}`) ?? name;
  const sameName = (_kind: Kind, name: string): string => name;

  const changed: Record<Kind, Set<string>> = {
    source: new Set(),
    actor: new Set(),
    route: new Set(),
    transform: new Set(),
    logger: new Set(),
  };
  for (const node of nodes) {
    const { kind, name } = (node.after ?? node.before) as NodeSpec;
    changed[kind].add(name);
  }
  // A source that takes all other namespaces gains and loses with those that the rest name.
  const rest = changed.source.size > 0 && before.taken.join() !== after.taken.join() && after.takingTheRest;
  if (rest) changed.source.add(rest.name);

  const pairs = new Map<string, Map<string, Pair>>();
  function pairOf(source: string, actor: string): Pair {
    return obtain(
      obtain(pairs, source, () => new Map()),
      actor,
      () => ({
        source,
        actor,
        isSourceChanged: changed.source.has(source),
        before: {
          set: new RouteSet(before),
          source: oldName('source', source),
          touched: [],
          nameOf: ({ name }) => newName('route', name),
          twinOf: ({ name }) => findNode(after.graph, 'route', newName('route', name)),
        },
        after: {
          set: new RouteSet(after),
          source,
          touched: [],
          nameOf: ({ name }) => name,
          twinOf: ({ name }) =>
            newNames.has(`route.${name}`) ? undefined : findNode(before.graph, 'route', oldName('route', name)),
        },
      }),
    );
  }

  const sides = [
    { side: 'before', routes: nodesOf(before.graph, 'route'), rename: newName },
    { side: 'after', routes: nodesOf(after.graph, 'route'), rename: sameName },
  ] as const;
  for (const { side, routes, rename } of sides) {
    for (const route of routes) {
      const actor = rename('actor', route.then.actor);
      const isTouched =
        changed.route.has(rename('route', route.name)) ||
        changed.actor.has(actor) ||
        (changed.transform.size > 0 &&
          route.transforms?.some(({ ref }) => changed.transform.has(rename('transform', ref))));
      for (const written of route.when.source) {
        const source = rename('source', written);
        if (isTouched || changed.source.has(source)) pairOf(source, actor)[side].touched.push(route);
      }
    }
  }
  for (const { side, routes, rename } of pairs.size > 0 ? sides : []) {
    for (const route of routes) {
      const actor = rename('actor', route.then.actor);
      for (const source of route.when.source)
        pairs.get(rename('source', source))?.get(actor)?.[side].set.routes.push(route);
    }
  }
  return [...pairs.values()].flatMap((byActor) => [...byActor.values()]);
}
