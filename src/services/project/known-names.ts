import { UserError } from '../../base/errors';
import { didYouMean } from '../../base/suggest';
import { SYSTEM_SOURCE } from '../../graph/address';
import { type Graph, nodesOf } from '../../graph/graph';
import type { Records } from '../../store/queries';

const KINDS = ['source', 'route', 'actor'] as const;
type Names = Partial<Record<(typeof KINDS)[number], string>>;

export async function appliedGraph(records: Records): Promise<Graph | undefined> {
  const [latest] = await records.history({ limit: 1 });
  return latest && records.graphAt(latest);
}

export function refuseUnknown(graph: Graph | undefined, names: Names): void {
  for (const kind of KINDS) {
    const name = names[kind];
    if (name === undefined || (kind === 'source' && name === SYSTEM_SOURCE)) continue;
    const known = graph ? nodesOf(graph, kind).map((spec) => spec.name) : [];
    if (known.includes(name)) continue;
    const help = didYouMean(name, known) ?? 'If it is new, apply it first.';
    throw new UserError(`unknown-${kind}`, `The applied revision has no ${kind} named "${name}"`, help);
  }
}

/**
 * For a filter that selected nothing: a mistyped name must not pass for "nothing happened". The name of a node that has
 * been removed is good for as long as it has records.
 */
export async function refuseMistyped(records: Records, { source, route, actor }: Names): Promise<void> {
  if ((source ?? route ?? actor) === undefined) return;
  const graph = await appliedGraph(records);
  for (const names of [{ source }, { route }, { actor }]) {
    try {
      refuseUnknown(graph, names);
    } catch (error) {
      if ((await records.events({ ...names, limit: 1, brief: true })).length === 0) throw error;
    }
  }
}
