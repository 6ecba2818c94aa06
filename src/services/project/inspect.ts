import { UserError } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { suggestNode } from '../../control/node-names';
import type { Address } from '../../graph/address';
import { isPattern, matchingAddresses } from '../../graph/address-pattern';
import { fileOf, nodesOf } from '../../graph/graph';
import type { NodeSpec, RouteSpec } from '../../graph/specs';
import type { Host } from '../host';
import { currentGraph } from './current-graph';
import { definitionOf, effectiveSpec } from './effective';

export interface Inspection {
  address: Address;
  place?: string;
  /** As compiled: defaults filled in, variables as references. */
  spec: NodeSpec;
  /** The same with the keys that its YAML uses. */
  definition: JsonObject;
  effective: JsonObject;
  /** The routes that use it; absent for a route. */
  routes?: string[];
  /** Its prompt or script. */
  text?: string;
}

/** `words` is a kind and a name, an address, or a name alone. A glob or a module gives a list. */
export async function inspectNodes(host: Host, words: string[]): Promise<Inspection | Inspection[]> {
  const current = await currentGraph(host);
  const typed = words.join('.');
  const addresses = Object.keys(current.graph.nodes) as Address[];
  const found = matchingAddresses([typed], addresses);
  const [first, second] = found;
  if (!first) throw new UserError('unknown-node', `The project has no ${typed}`, suggestNode(typed, addresses));
  if (isPattern(typed)) return found.map((address) => inspect(host, current, address));
  if (second) throw new UserError('usage', `"${typed}" could be ${found.join(' or ')}`, 'Give its kind as well.');
  return inspect(host, current, first);
}

function inspect(
  host: Host,
  { graph, locate }: Awaited<ReturnType<typeof currentGraph>>,
  address: Address,
): Inspection {
  const spec = graph.nodes[address] as NodeSpec;
  const range = locate(address);
  const uses = ({ when, then, transforms = [] }: RouteSpec): boolean =>
    [
      ...when.source.map((name) => `source.${name}`),
      `actor.${then.actor}`,
      ...transforms.map(({ ref }) => `transform.${ref}`),
    ].includes(address);
  const file = fileOf(spec);
  return {
    address,
    place: range && `${range.file}:${range.line}`,
    spec,
    definition: definitionOf(spec),
    effective: effectiveSpec(spec, graph, host.plugins),
    routes:
      spec.kind === 'route'
        ? undefined
        : nodesOf(graph, 'route')
            .filter(uses)
            .map(({ name }) => name),
    text: file && graph.files[file.digest],
  };
}
