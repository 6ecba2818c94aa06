import { obtain } from '../base/collections';
import type { Address, Kind } from './address';
import type { FileRef, NodeSpec, Settings } from './specs';

/** A whole project, compiled. It holds references to secrets, never their values, and no source positions. */
export interface Graph {
  settings: Settings;
  nodes: Readonly<Record<Address, NodeSpec>>;
  /** The text of every prompt and script, by digest. */
  files: Record<string, string>;
}

export interface Move {
  from: Address;
  to: Address;
}

/** What turns one graph into another. Removals come first, then moves (all at once), then `put`. */
export interface GraphPatch {
  settings: Settings;
  remove: Address[];
  moves: Move[];
  /** Every node that is new, changed or moved, whole. */
  put: NodeSpec[];
  /** The text of every file that a node in `put` names. */
  files: Record<string, string>;
}

export type SpecOf<K extends Kind> = Extract<NodeSpec, { kind: K }>;

export function emptyGraph(): Graph {
  return { settings: {}, nodes: {}, files: {} };
}

/** Listing an object with thousands of keys takes milliseconds, and one plan or apply asks a dozen times. */
const listed = new WeakMap<Graph['nodes'], readonly NodeSpec[]>();

export function allNodes({ nodes }: Pick<Graph, 'nodes'>): readonly NodeSpec[] {
  return obtain(listed, nodes, () => Object.keys(nodes).map((address) => nodes[address as Address] as NodeSpec));
}

export function nodesOf<K extends Kind>(graph: Graph, kind: K): SpecOf<K>[] {
  return allNodes(graph).filter((spec): spec is SpecOf<K> => spec.kind === kind);
}

export function findNode<K extends Kind>(graph: Graph, kind: K, name: string): SpecOf<K> | undefined {
  return graph.nodes[`${kind}.${name}`] as SpecOf<K> | undefined;
}

export function fileOf(spec: NodeSpec): FileRef | undefined {
  if (spec.kind === 'route') return spec.with?.prompt_file;
  return (spec.kind === 'transform' && spec.script) || spec.program;
}

export function pathsOf({ path, more = [] }: FileRef): string[] {
  return [path, ...more];
}

/** As `prompt_file` is written: one path, or a list. */
export function pathOrPaths(file: FileRef): string | string[] {
  return file.more ? pathsOf(file) : file.path;
}

/** The texts that `specs` name, out of `available`. */
export function filesOf(specs: Iterable<NodeSpec>, available: Record<string, string>): Record<string, string> {
  const files: Record<string, string> = {};
  for (const spec of specs) {
    const key = fileOf(spec)?.digest;
    if (key !== undefined && available[key] !== undefined) files[key] = available[key];
  }
  return files;
}

/** Untouched specs are shared with `graph`, so identity tells what changed. */
export function patchGraph(graph: Graph, patch: GraphPatch): Graph {
  const nodes = { ...graph.nodes };
  for (const address of patch.remove) delete nodes[address];
  for (const { from } of patch.moves) delete nodes[from];
  for (const spec of patch.put) nodes[`${spec.kind}.${spec.name}`] = spec;
  return { settings: patch.settings, nodes, files: filesOf(allNodes({ nodes }), { ...graph.files, ...patch.files }) };
}
