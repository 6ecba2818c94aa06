import { schema } from '../../generated/transform-filter';
import { defineTransform } from '../../sdk/transform';

export const filter = defineTransform({
  name: 'filter',
  aliases: ['@orgloop/transform-filter'],
  schema,
  failure: 'condition',
  check: (config) => import('./check').then(({ checkFilter }) => checkFilter(config)),
  load: () => import('./filter').then(({ createFilter }) => createFilter),
});
