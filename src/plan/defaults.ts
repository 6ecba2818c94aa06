// What a field comes to when it is left out, so that a plan can show the value that takes effect.
import { readPath } from '../base/dot-path';
import { DEFAULTS } from '../graph/defaults';
import type { Graph } from '../graph/graph';
import type { NodeSpec, Scalar } from '../graph/specs';
import type { PluginFacts } from './facts';
import { defaultApprovalOf, defaultBudget, NO_LIMIT } from './limits';

const SETTINGS = { max_hops: DEFAULTS.max_hops, event_retention: DEFAULTS.event_retention };

/** The default of a field of `spec`, or of the settings if there is no spec. A plugin's config has its own filled in. */
export function defaultOf(
  path: string,
  spec: NodeSpec | undefined,
  graph: Graph,
  facts: PluginFacts,
): Scalar | undefined {
  const value = readPath(spec ? defaultsOf(spec, graph, facts) : SETTINGS, path.split('.'));
  return typeof value === 'object' ? undefined : (value as Scalar | undefined);
}

function defaultsOf(spec: NodeSpec, graph: Graph, facts: PluginFacts): object {
  if (spec.kind === 'actor') {
    const { concurrency } = facts.isAgent(spec) ? DEFAULTS.agent : DEFAULTS.actor;
    return { concurrency, timeout: facts.timeout(spec), spend: NO_LIMIT };
  }
  if (spec.kind !== 'route') return {};
  // The defaults of a batch or an inbox say nothing about a route that has none.
  const batch = spec.wake?.mode ? DEFAULTS.wake : undefined;
  return {
    wake: {
      ...batch,
      mode: 'each',
      budget: defaultBudget(spec, graph, facts),
      approval: defaultApprovalOf(spec, graph, facts),
    },
    then: {
      config: { inbox_ttl: spec.then.config?.inbox ? DEFAULTS.inbox_ttl : undefined },
      delivery: { max_rate: NO_LIMIT, retry: DEFAULTS.retry, circuit_breaker: DEFAULTS.circuit_breaker },
    },
  };
}
