import { obtain } from '../base/collections';
import { type Address, addressOf } from './address';
import { allNodes, type Graph } from './graph';
import { isLiteralName, mentionsVariable, referencesIn } from './variables';

export interface VariableUse {
  address: Address | 'settings';
  path: (string | number)[];
  /** It has a `:-default` here. */
  optional: boolean;
}

/** The uses of the variables that the environment or `.env` has to give, since they have no entry under `variables`. */
export function variableUses(graph: Graph): Map<string, VariableUse[]> {
  const uses = new Map(allVariableUses(graph));
  for (const name of Object.keys(graph.settings.variables ?? {})) uses.delete(name);
  return uses;
}

/** A graph does not change once it is compiled, and one plan asks about it several times. */
const usesByGraph = new WeakMap<Graph, Map<string, VariableUse[]>>();

/** Each variable that a graph refers to, in the order of their names, with the places that do. */
export function allVariableUses(graph: Graph): ReadonlyMap<string, VariableUse[]> {
  const uses = usesByGraph.get(graph) ?? findVariableUses(graph);
  usesByGraph.set(graph, uses);
  return uses;
}

function findVariableUses(graph: Graph): Map<string, VariableUse[]> {
  const uses = new Map<string, VariableUse[]>();
  const path: VariableUse['path'] = [];
  const visit = (address: VariableUse['address'], value: unknown): void => {
    if (typeof value === 'string' && value.includes('${')) {
      for (const { name, fallback } of referencesIn(value)) {
        if (isLiteralName(name)) continue;
        const use = { address, path: [...path], optional: fallback !== undefined };
        obtain(uses, name, () => []).push(use);
      }
    } else if (typeof value === 'object' && value !== null) {
      for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
        path.push(key);
        visit(address, (value as Record<string | number, unknown>)[key]);
        path.pop();
      }
    }
  };
  const { name, description, variables, policies: _policies, ...defaults } = graph.settings;
  visit('settings', { metadata: { name, description }, defaults, variables });
  for (const spec of allNodes(graph)) if (mentionsVariable(spec)) visit(addressOf(spec), spec);
  return new Map([...uses].sort(([a], [b]) => (a < b ? -1 : 1)));
}
