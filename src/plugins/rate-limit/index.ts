import { schema } from '../../generated/transform-rate-limit';
import { defineTransform } from '../../sdk/transform';
import { risks } from './risks';

export const rateLimit = defineTransform({
  name: 'rate-limit',
  aliases: ['@orgloop/transform-rate-limit'],
  schema,
  remembers: true,
  failure: 'never',
  risks,
  meaning: (config) => () => (config.action === 'defer' || config.action === 'hold' ? {} : { sometimes: 'drops' }),
  load: () => import('./rate-limit').then(({ createRateLimit }) => createRateLimit),
});
