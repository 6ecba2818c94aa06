import { UserError } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { didYouMean } from '../../base/suggest';
import { type Address, addressOf, nameOf } from '../../graph/address';
import { allNodes, fileOf, nodesOf } from '../../graph/graph';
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

/** `words` is a kind and a name, an address, or a name alone. */
export async function inspectNode(host: Host, words: string[]): Promise<Inspection> {
  const { graph, locate } = await currentGraph(host);
  const typed = words.join('.');
  const found = allNodes(graph).filter((spec) => addressOf(spec) === typed || spec.name === typed);
  const [spec] = found;
  if (found.length > 1)
    throw new UserError('usage', `"${typed}" could be ${found.map(addressOf).join(' or ')}`, 'Give its kind as well.');
  if (!spec) {
    const addresses = Object.keys(graph.nodes) as Address[];
    throw new UserError(
      'unknown-node',
      `The project has no ${typed}`,
      didYouMean(typed, [...addresses, ...addresses.map(nameOf)]),
    );
  }
  const address = addressOf(spec);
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
