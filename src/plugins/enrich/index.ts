import { schema } from '../../generated/transform-enrich';
import { defineTransform } from '../../sdk/transform';

export const enrich = defineTransform({
  name: 'enrich',
  aliases: ['@orgloop/transform-enrich'],
  schema,
  check: (config) => import('./check').then(({ checkEnrich }) => checkEnrich(config)),
  meaning: async (config, context) => (await import('./meaning')).meaningOf(config, context),
  load: () => import('./enrich').then(({ createEnrich }) => createEnrich),
});
