// Finds secrets that were in use already and are now sent somewhere else.
import { isObject } from '../base/json';
import { type Address, addressOf } from '../graph/address';
import { findNode, type Graph } from '../graph/graph';
import type { NodeSpec } from '../graph/specs';
import { isLiteralName, referencesIn } from '../graph/variables';
import type { GraphDiff } from './diff';
import type { PluginFacts } from './facts';
import { masked } from './fields';
import type { Risk } from './plan';

const URL_KEY = /(^|_)(url|endpoint|host)$/i;

interface Flow {
  address: Address;
  secret: string;
  /** As written, so it may be or hold a variable. */
  host: string;
}

export function secretRisks({ applied, desired, revalued }: GraphDiff, facts: PluginFacts): Risk[] {
  const secrets = new Set(
    Object.values(applied.nodes).flatMap((spec) => (spec.kind === 'route' ? [] : facts.secrets(spec))),
  );
  if (secrets.size === 0) return [];
  const known = new Set(flowsOf(applied, secrets).map(({ secret, host }) => `${secret} ${host}`));
  const reported = new Set<string>();
  return flowsOf(desired, secrets).flatMap(({ address, secret, host }): Risk[] => {
    const flow = `${secret} ${host}`;
    const changed = referencesIn(host).find(({ name }) => revalued.has(name));
    if ((known.has(flow) && !changed) || reported.has(flow)) return [];
    reported.add(flow);
    const subject = isLiteralName(secret) ? 'A secret written in the YAML' : `The secret ${secret}`;
    const message = known.has(flow)
      ? `${subject} may now go to another host, since ${changed?.name} has another value`
      : `${subject} now goes to another host: ${masked(host)}`;
    return [{ code: 'secret-host', address, message }];
  });
}

/** A secret counts wherever in a node it is used: one that is put into a URL or a body leaves just the same. */
function flowsOf(graph: Graph, secrets: ReadonlySet<string>): Flow[] {
  return Object.values(graph.nodes).flatMap((spec) => {
    const config = spec.kind === 'route' ? spec.then.config : spec.config;
    const used = referencesIn(config).filter(({ name }) => secrets.has(name));
    if (used.length === 0) return [];
    return hostsOf(spec, graph).flatMap((host) =>
      // A URL that is itself the secret goes nowhere new by changing.
      used.flatMap(({ name }) => (host === `\${${name}}` ? [] : [{ address: addressOf(spec), secret: name, host }])),
    );
  });
}

function hostsOf(spec: NodeSpec, graph: Graph): string[] {
  return hostsIn((spec.kind === 'route' ? findNode(graph, 'actor', spec.then.actor) : spec)?.config);
}

function hostsIn(config: unknown): string[] {
  if (!isObject(config)) return [];
  return Object.entries(config).flatMap(([key, value]) => {
    if (typeof value !== 'string') return hostsIn(value);
    if (!URL_KEY.test(key)) return [];
    if (!value.includes('${') && URL.canParse(value) && new URL(value).host) return [new URL(value).host];
    // Up to the path, stepping over references, whose defaults may hold slashes.
    const authority = /^(?:[a-z][\w+.-]*:\/\/)?((?:\$\$\{|\$\{[^}]*\}|[^/?#\\])*)/i.exec(value)?.[1] ?? value;
    return [authority.replace(/^(?:\$\{[^}]*\}|[^${}])*@/, '')];
  });
}
