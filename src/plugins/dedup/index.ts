import { schema } from '../../generated/transform-dedup';
import { defineTransform } from '../../sdk/transform';

export const dedup = defineTransform({
  name: 'dedup',
  aliases: ['@orgloop/transform-dedup'],
  schema,
  remembers: true,
  failure: 'never',
  load: () => import('./dedup').then(({ createDedup }) => createDedup),
});
