import { schema } from '../../generated/transform-dedup';
import { defineTransform } from '../../sdk/transform';

export const dedup = defineTransform({
  name: 'dedup',
  aliases: ['@orgloop/transform-dedup'],
  schema,
  load: () => import('./dedup').then(({ createDedup }) => createDedup),
});
