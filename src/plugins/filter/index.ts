import { schema } from '../../generated/transform-filter';
import { defineTransform } from '../../sdk/transform';

export const filter = defineTransform({
  name: 'filter',
  aliases: ['@orgloop/transform-filter'],
  schema,
  failure: 'condition',
  check: (config) => import('./check').then(({ checkFilter }) => checkFilter(config)),
  meaning: async (config, context) => (await import('./meaning')).meaningOf(config, context),
  load: () => import('./filter').then(({ createFilter }) => createFilter),
});
