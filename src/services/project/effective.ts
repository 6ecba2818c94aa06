// A node with the keys that its YAML uses. Policies under `require` and other people's tools both read this form.

import { type JsonObject, parseOwnJson, stringifyJson } from '../../base/json';
import { concurrencyOf } from '../../engine/gate/rules';
import { defaultOnError } from '../../engine/routing';
import { DEFAULTS } from '../../graph/defaults';
import { EVENT_TYPES } from '../../graph/event';
import { findNode, type Graph, pathOrPaths } from '../../graph/graph';
import type { NodeSpec, RouteSpec } from '../../graph/specs';
import { approvalOf, defaultBudget } from '../../plan/limits';
import type { Catalog } from '../../sdk/catalog';
import { pluginFacts } from './plugin-facts';

/** With each default that applies to it filled in. */
export function effectiveSpec(spec: NodeSpec, graph: Graph, plugins: Catalog): JsonObject {
  if (spec.kind === 'route') return definitionOf(effectiveRoute(spec, graph, plugins));
  if (spec.kind === 'transform') {
    return definitionOf({ ...spec, on_error: spec.on_error ?? defaultOnError(plugins.find('transform', spec.plugin)) });
  }
  if (spec.kind !== 'actor') return definitionOf(spec);
  const definition = plugins.find('actor', spec.plugin);
  const timeout = spec.timeout ?? definition?.timeout ?? DEFAULTS.actor.timeout;
  return definitionOf({ ...spec, concurrency: concurrencyOf(spec, definition?.agent), timeout });
}

function effectiveRoute(route: RouteSpec, graph: Graph, plugins: Catalog): RouteSpec {
  const { when, then, wake } = route;
  const transforms = route.transforms?.map(({ ref, config, on_error }) => {
    const declared = findNode(graph, 'transform', ref);
    const inherited = declared?.on_error ?? defaultOnError(plugins.find('transform', declared?.plugin ?? ''));
    return { ref, config: { ...declared?.config, ...config }, on_error: on_error ?? inherited };
  });
  const delivery = {
    ...then.delivery,
    retry: { ...DEFAULTS.retry, ...then.delivery?.retry },
    circuit_breaker: { ...DEFAULTS.circuit_breaker, ...then.delivery?.circuit_breaker },
  };
  const { cooldown, wait, max_wait, max_events, timezone } = DEFAULTS.wake;
  const ofMode = { batch: { cooldown, wait, max_wait, max_events }, digest: { max_events, timezone }, each: {} };
  const mode = wake?.mode ?? 'each';
  const facts = pluginFacts(plugins);
  const approval = approvalOf(route, graph, facts);
  return {
    ...route,
    when: { events: [...EVENT_TYPES], include_own: false, ...when },
    transforms,
    then: { ...then, delivery },
    wake: { mode, ...ofMode[mode], budget: defaultBudget(route, graph, facts), approval, ...wake },
  } as RouteSpec;
}

/** As it was compiled, where most defaults are left out. */
export function definitionOf(compiled: NodeSpec): JsonObject {
  const spec = parseOwnJson<NodeSpec>(
    stringifyJson(compiled).replace(/\$\{literal\.[0-9a-f]+\}|literal\.[0-9a-f]{8,}/g, '(sensitive)'),
  );
  if (spec.kind === 'route') {
    const { kind: _kind, name, description, when, transforms, then, with: attached, ...rest } = spec;
    const source = when.source.length === 1 ? when.source[0] : when.source;
    return {
      name,
      description,
      when: { ...when, source },
      transforms,
      then,
      with: attached && { prompt_file: pathOrPaths(attached.prompt_file) },
      ...rest,
    };
  }
  const { kind, name, plugin, program: _program, secret_program: _secret, ...rest } = spec;
  if (kind === 'source' || kind === 'actor') return { id: name, connector: plugin, ...rest };
  if (spec.kind !== 'transform') return { name, type: plugin, ...rest };
  const { config, ...own } = rest;
  return spec.script
    ? { name, type: 'script', ...own, script: spec.script.path, ...config }
    : { name, type: 'package', package: plugin, ...rest };
}
