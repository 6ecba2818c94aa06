import { schema } from '../../generated/transform-rate-limit';
import { defineTransform } from '../../sdk/transform';

export const rateLimit = defineTransform({
  name: 'rate-limit',
  aliases: ['@orgloop/transform-rate-limit'],
  schema,
  remembers: true,
  failure: 'never',
  load: () => import('./rate-limit').then(({ createRateLimit }) => createRateLimit),
});
