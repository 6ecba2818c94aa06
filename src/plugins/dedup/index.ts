import { schema } from '../../generated/transform-dedup';
import { defineTransform } from '../../sdk/transform';
import { check } from './check';

export const dedup = defineTransform({
  name: 'dedup',
  aliases: ['@orgloop/transform-dedup'],
  schema,
  remembers: true,
  failure: 'never',
  check,
  // It drops only what repeats an event that has passed.
  meaning: () => () => ({}),
  load: () => import('./dedup').then(({ createDedup }) => createDedup),
});
