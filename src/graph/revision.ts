import { type Address, addressOf, SYSTEM_SOURCE } from './address';
import { emptyGraph, type Graph, type GraphPatch, patchGraph } from './graph';

/** A node's identity, under which its cursor, memory, timers and queue are stored. A move keeps it. */
export type Uid = number;

export const SYSTEM_UID: Uid = 0;

const DISPLACED = '~';

export interface Revision {
  serial: number;
  graph: Graph;
  /** Also of nodes that were removed, so that one that comes back finds its dead letters. */
  uids: ReadonlyMap<Address, Uid>;
}

export function emptyRevision(): Revision {
  return { serial: 0, graph: emptyGraph(), uids: new Map([[`source.${SYSTEM_SOURCE}`, SYSTEM_UID]]) };
}

export function nextRevision(current: Revision, patch: GraphPatch): Revision {
  const uids = new Map(current.uids);
  for (const { from } of patch.moves) uids.delete(from);
  for (const { from, to } of patch.moves) {
    // A removed node may still hold the name. Its history stays, under a name that no node can have.
    const displaced = uids.get(to);
    if (displaced !== undefined) uids.set(`${to}${DISPLACED}${displaced}`, displaced);
    uids.set(to, uidOf(current, from));
  }
  for (const spec of patch.put) if (!uids.has(addressOf(spec))) uids.set(addressOf(spec), uids.size);
  return { serial: current.serial + 1, graph: patchGraph(current.graph, patch), uids };
}

/** The removed nodes onto whose names others have been moved, each with the address that it had. */
export function displacedNodes({ uids }: Revision): { address: Address; uid: Uid }[] {
  const displaced = [...uids].filter(([name]) => isDisplaced(name));
  return displaced.map(([name, uid]) => ({ address: name.slice(0, name.indexOf(DISPLACED)) as Address, uid }));
}

/** Whether this is the name of such a node, under which it cannot be applied again. */
export function isDisplaced(name: string): boolean {
  return name.includes(DISPLACED);
}

export function uidOf({ uids }: Pick<Revision, 'uids'>, address: Address): Uid {
  const uid = uids.get(address);
  if (uid === undefined) throw new Error(`${address} is not in the graph`);
  return uid;
}
