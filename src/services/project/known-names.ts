import { UserError } from '../../base/errors';
import { namesFor, suggestNode } from '../../control/node-names';
import { addressOf, SYSTEM_SOURCE } from '../../graph/address';
import { isPattern } from '../../graph/address-pattern';
import { type Graph, nodesOf } from '../../graph/graph';
import type { NodeNames, Records } from '../../store/queries';

const KINDS = ['source', 'route', 'actor'] as const;
type Names = Partial<Record<(typeof KINDS)[number], NodeNames>>;

export async function appliedGraph(records: Records): Promise<Graph | undefined> {
  const [latest] = await records.history({ limit: 1 });
  return latest && records.graphAt(latest);
}

/** Turns each glob or module in a filter into the names that it stands for. Removed nodes count while they have work. */
export async function withPatternsResolved<Filter extends Names>(records: Records, filter: Filter): Promise<Filter> {
  const patterns = KINDS.flatMap((kind) => {
    const typed = filter[kind];
    return typeof typed === 'string' && isPattern(typed) ? { kind, typed } : [];
  });
  if (patterns.length === 0) return filter;
  const [graph, { routes }] = await Promise.all([appliedGraph(records), records.backlog()]);
  const resolved = patterns.map(({ kind, typed }) => {
    const applied = graph ? nodesOf(graph, kind).map(({ name }) => name) : [];
    const withWork = kind === 'source' ? [] : routes.flatMap((backlog) => backlog[kind] ?? []);
    return [kind, namesFor(kind, typed, [...applied, ...withWork])];
  });
  return { ...filter, ...Object.fromEntries(resolved) };
}

export function refuseUnknown(graph: Graph | undefined, names: Names): void {
  for (const kind of KINDS) {
    const name = names[kind];
    // A list comes from a pattern, which has matched.
    if (typeof name !== 'string' || (kind === 'source' && name === SYSTEM_SOURCE)) continue;
    const known = graph ? nodesOf(graph, kind).map(addressOf) : [];
    if (known.includes(`${kind}.${name}`)) continue;
    const help = suggestNode(name, known) ?? 'If it is new, apply it first.';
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
