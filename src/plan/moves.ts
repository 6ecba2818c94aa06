import { groupBy } from '../base/collections';
import { canonicalJson } from '../base/json';
import { type Address, type Kind, nameOf } from '../graph/address';
import type { Move } from '../graph/graph';
import type { NodeSpec, RouteSpec } from '../graph/specs';
import type { GraphDiff, NodeDiff } from './diff';
import type { Suggestion } from './plan';

/** Gives a node's name after `moves`, from its name before them. */
export type Rename = (kind: Kind, name: string) => string;

export function renamer(moves: readonly Move[]): Rename {
  const names = new Map<Address, string>(moves.map(({ from, to }) => [from, nameOf(to)]));
  return (kind, name) => (names.size === 0 ? name : (names.get(`${kind}.${name}`) ?? name));
}

/** An applied route as it reads once the nodes have their new names, so that a rename alone looks like no change. */
export function followMoves(route: RouteSpec, rename: Rename): RouteSpec {
  return {
    ...route,
    name: rename('route', route.name),
    when: { ...route.when, source: route.when.source.map((name) => rename('source', name)).sort() },
    transforms: route.transforms?.map((step) => ({ ...step, ref: rename('transform', step.ref) })),
    then: { ...route.then, actor: rename('actor', route.then.actor) },
  };
}

/** Pairs each removed node with the added one that differs from it only in name, unless that would be a guess. */
export function likelyMoves({ nodes, moves }: GraphDiff): Move[] {
  const removed = nodes.filter(({ action }) => action === 'remove');
  if (removed.length === 0) return [];
  const added = nodes.filter(({ action }) => action === 'add');
  const isRoute = ({ address }: NodeDiff): boolean => address.startsWith('route.');
  // Routes come second, since they name the other nodes.
  const others = pairUp(
    removed.filter((node) => !isRoute(node)),
    added.filter((node) => !isRoute(node)),
    renamer([]),
  );
  return [...others, ...pairUp(removed.filter(isRoute), added.filter(isRoute), renamer([...moves, ...others]))];
}

function pairUp(removed: NodeDiff[], added: NodeDiff[], rename: Rename): Move[] {
  if (removed.length === 0) return [];
  const alike = new Map<string, { from: Address[]; to: Address[] }>();
  const shapeOf = (spec: NodeSpec | undefined): string => canonicalJson({ ...spec, name: '' });
  for (const { address, before } of removed) {
    const shape = shapeOf(before?.kind === 'route' ? followMoves(before, rename) : before);
    const group = alike.get(shape) ?? { from: [], to: [] };
    alike.set(shape, group);
    group.from.push(address);
  }
  for (const { address, after } of added) alike.get(shapeOf(after))?.to.push(address);
  return [...alike.values()].flatMap(({ from, to }) => pairByEnding(from, to));
}

/** The instances of a module are often alike, so they are paired by the endings of their names, which a rename keeps. */
function pairByEnding(from: Address[], to: Address[], parts = 1): Move[] {
  const [only] = from;
  const [target] = to;
  if (!only || !target) return [];
  if (from.length + to.length === 2) return [{ from: only, to: target }];
  const ending = (address: Address): string => address.split('.').at(-parts) ?? '';
  const targets = groupBy(to, ending);
  return [...groupBy(from, ending)].flatMap(([part, group]) =>
    part ? pairByEnding(group, targets.get(part) ?? [], parts + 1) : [],
  );
}

/** As YAML that can be pasted under `moved`. */
export function moveEntry({ from, to }: Suggestion): string {
  const scalar = (address: string): string => (/^[\w./-]+$/.test(address) ? address : JSON.stringify(address));
  return `{ from: ${scalar(from)}, to: ${scalar(to)} }`;
}
