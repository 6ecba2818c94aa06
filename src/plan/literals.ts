// Each run of the compiler names literals anew, so one that has not changed must be given its applied name again.
import { groupBy } from '../base/collections';
import { type Address, addressOf } from '../graph/address';
import { allNodes, type Graph, type Move } from '../graph/graph';
import { literalsIn, renameLiterals } from '../graph/literals';
import type { NodeSpec } from '../graph/specs';

/** The names of the two literals that stand in the same place of a node, before and after. */
export interface LiteralPair {
  address: Address | 'settings';
  place: string;
  applied: string;
  desired: string;
}

/** An applied literal is in no more pairs than it has places in the graph. */
export function pairLiterals(applied: Graph, desired: Graph, moved: readonly Move[] = []): LiteralPair[] {
  const removed = allNodes(applied).filter((spec) => !desired.nodes[addressOf(spec)] && literalsIn(spec).length > 0);
  const placesOf = (spec: NodeSpec): string => `${spec.kind} ${literalsIn(spec).map(({ place }) => place)}`;
  const formerOf = (spec: NodeSpec): NodeSpec | undefined => {
    const move = moved.find(({ from, to }) => to === addressOf(spec) && applied.nodes[from]);
    if (move) return applied.nodes[move.from];
    // It may have been renamed without a `moved` entry, which the plan suggests only for nodes that are equal.
    const index = removed.findIndex((each) => placesOf(each) === placesOf(spec));
    return index === -1 ? undefined : removed.splice(index, 1)[0];
  };
  const pairsAt = (address: LiteralPair['address'], before: unknown, after: unknown): LiteralPair[] => {
    const names = new Map(literalsIn(before).map(({ place, name }) => [place, name]));
    return literalsIn(after).flatMap(({ place, name }) => {
      const appliedName = names.get(place);
      return appliedName === undefined ? [] : [{ address, place, applied: appliedName, desired: name }];
    });
  };
  const inNodes = allNodes(desired)
    .filter((spec) => literalsIn(spec).length > 0)
    .flatMap((spec) => pairsAt(addressOf(spec), applied.nodes[addressOf(spec)] ?? formerOf(spec), spec));
  return [...pairsAt('settings', applied.settings, desired.settings), ...inNodes];
}

/** `desired` with the applied names of `unchanged`, also where one of those secrets is now written a second time. */
export function withAppliedNames(desired: Graph, unchanged: readonly LiteralPair[]): Graph {
  if (unchanged.length === 0) return desired;
  const byAddress = groupBy(unchanged, ({ address }) => address);
  const byName = new Map(unchanged.map((pair) => [pair.desired, pair.applied]));
  const renamed = <T>(address: LiteralPair['address'], value: T): T =>
    renameLiterals(value, ({ place, name }) => {
      const own = byAddress.get(address)?.find((pair) => pair.place === place);
      return own?.applied ?? byName.get(name) ?? name;
    });
  const nodes = allNodes(desired).map((spec) => [addressOf(spec), renamed(addressOf(spec), spec)]);
  return { ...desired, settings: renamed('settings', desired.settings), nodes: Object.fromEntries(nodes) };
}
