// Which nodes differ. The plan that people read and the patch that the daemon gets both come from this one diff.
import { groupBy } from '../base/collections';
import { type Address, addressOf, KINDS, kindOf } from '../graph/address';
import { filesOf, type Graph, type GraphPatch, type Move } from '../graph/graph';
import type { NodeSpec } from '../graph/specs';
import { referencesIn } from '../graph/variables';
import { sameValue } from './equal';
import type { Action } from './plan';

export interface NodeDiff<Spec extends NodeSpec = NodeSpec> {
  address: Address;
  action: Action;
  from?: Address;
  before?: Spec;
  after?: Spec;
}

export interface GraphDiff {
  applied: Graph;
  desired: Graph;
  /** By kind, then by name. */
  nodes: NodeDiff[];
  unchanged: Address[];
  /** The `moved` entries that take effect. */
  moves: Move[];
  /** Those that cannot, because the new name is taken. */
  blockedMoves: Move[];
  /** Variables whose value differs from the applied one. */
  revalued: ReadonlySet<string>;
  /** Those of them that differ in more than a URL's password. */
  redirected: ReadonlySet<string>;
}

/** The part of a diff that the daemon can work out from a patch. */
export type Edits = Pick<GraphDiff, 'desired' | 'nodes' | 'moves' | 'revalued'>;

export function diffGraphs(
  applied: Graph,
  desired: Graph,
  moved: readonly Move[] = [],
  revalued: ReadonlySet<string> = new Set(),
  redirected = revalued,
): GraphDiff {
  const { moves, blockedMoves } = effectiveMoves(applied, desired, moved);
  const origins = new Map(moves.map(({ from, to }) => [to, from]));
  const vacated = new Set(origins.values());
  const nodes: NodeDiff[] = [];
  const unchanged: Address[] = [];
  const gone = addressesOf(applied).filter((address) => !desired.nodes[address] && !vacated.has(address));

  for (const address of inReadingOrder(addressesOf(desired).concat(gone))) {
    const node = nodeDiff(address, applied, desired, origins, vacated);
    if (node.action === 'change' && !differs(node.before, node.after, { revalued })) unchanged.push(address);
    else nodes.push(node);
  }
  return { applied, desired, nodes, unchanged, moves, blockedMoves, revalued, redirected };
}

export function patchOf({ desired, nodes, moves }: GraphDiff): GraphPatch {
  const put: NodeSpec[] = [];
  const remove: Address[] = [];
  for (const { address, after } of nodes) {
    if (after) put.push(after);
    else remove.push(address);
  }
  return { settings: desired.settings, remove, moves, put, files: filesOf(put, desired.files) };
}

/** The reverse of `patchOf`. It looks only at the patch's nodes, so a small apply to a large project stays quick. */
export function editsOf(applied: Graph, desired: Graph, patch: GraphPatch, revalued: readonly string[]): Edits {
  const origins = new Map(patch.moves.map(({ from, to }) => [to, from]));
  const vacated = new Set(origins.values());
  const addresses = [...patch.remove, ...patch.put.map(addressOf)];
  const nodes = addresses.map((address) => nodeDiff(address, applied, desired, origins, vacated));
  return { desired, nodes, moves: patch.moves, revalued: new Set(revalued) };
}

/** Whether a part of a spec is written differently, or uses a variable that has another value. */
export function differs(before: unknown, after: unknown, { revalued }: Pick<Edits, 'revalued'>): boolean {
  return !sameValue(before, after) || usesAny(after, revalued);
}

/** `origins` gives each moved node's former address, and `vacated` holds those former addresses. */
function nodeDiff(
  address: Address,
  applied: Graph,
  desired: Graph,
  origins: ReadonlyMap<Address, Address>,
  vacated: ReadonlySet<Address>,
): NodeDiff {
  const from = origins.get(address);
  const after = desired.nodes[address];
  if (from) return { address, action: 'move', from, before: applied.nodes[from], after };
  const before = vacated.has(address) ? undefined : applied.nodes[address];
  if (before && after) return { address, action: 'change', before, after };
  return { address, action: after ? 'add' : 'remove', before, after };
}

export function usesAny(value: unknown, variables: ReadonlySet<string>): boolean {
  return variables.size > 0 && referencesIn(value).some(({ name }) => variables.has(name));
}

/** A `moved` entry stays in the YAML after it has done its work, so most are passed over. */
function effectiveMoves(
  applied: Graph,
  desired: Graph,
  moved: readonly Move[],
): Pick<GraphDiff, 'moves' | 'blockedMoves'> {
  const moves: Move[] = [];
  const blockedMoves: Move[] = [];
  const taken = new Set<Address>();
  for (const move of moved) {
    if (!applied.nodes[move.from] || !desired.nodes[move.to]) continue;
    if (!applied.nodes[move.to] && !taken.has(move.to)) {
      moves.push(move);
      taken.add(move.to);
    } else if (!desired.nodes[move.from]) blockedMoves.push(move);
  }
  return { moves, blockedMoves };
}

function addressesOf(graph: Graph): Address[] {
  return Object.keys(graph.nodes) as Address[];
}

function inReadingOrder(addresses: Address[]): Address[] {
  const byKind = groupBy(addresses.sort(), kindOf);
  return ([] as Address[]).concat(...KINDS.map((kind) => byKind.get(kind) ?? []));
}
