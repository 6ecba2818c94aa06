import { findCycles } from '../../graph/cycles';
import { DEFAULTS } from '../../graph/defaults';
import type { PluginFacts } from '../../plan/facts';
import type { Catalog } from '../../sdk/catalog';
import { secretNames } from '../../sdk/config';

export function pluginFacts(plugins: Catalog): PluginFacts {
  return {
    isAgent: ({ plugin }) => plugins.find('actor', plugin)?.agent === true,
    timeout: ({ plugin }) => plugins.find('actor', plugin)?.timeout ?? DEFAULTS.actor.timeout,
    boundsCost: ({ plugin, config }) => plugins.find('actor', plugin)?.costs?.(config) === 'bounded',
    intake: ({ plugin, config, poll }) => plugins.find('source', plugin)?.intake(config) ?? { poll: poll?.interval },
    cursorKeys: ({ plugin }) => plugins.find('source', plugin)?.cursorKeys ?? [],
    isGuard({ plugin }) {
      const definition = plugins.find('transform', plugin);
      return definition?.failure === 'guard' || definition?.remembers === true;
    },
    remembers: ({ plugin }) => plugins.find('transform', plugin)?.remembers === true,
    secrets: ({ kind, plugin, config }) => secretNames(plugins.find(kind, plugin)?.schema, config),
    risks: ({ kind, plugin }, change) => plugins.find(kind, plugin)?.risks?.(change) ?? [],
    cycles: (graph) => findCycles(graph, plugins).map(({ routes }) => routes),
  };
}
