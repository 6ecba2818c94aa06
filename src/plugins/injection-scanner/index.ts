import { schema } from '../../generated/transform-injection-scanner';
import { defineTransform } from '../../sdk/transform';
import { risks } from './risks';

export const injectionScanner = defineTransform({
  name: 'injection-scanner',
  aliases: ['@orgloop/transform-injection-scanner'],
  schema,
  failure: 'guard',
  check: (config) => import('./rules').then(({ checkRules }) => checkRules(config)),
  risks,
  meaning: async (config, context) => (await import('./meaning')).meaningOf(config, context),
  load: () => import('./injection-scanner').then(({ createInjectionScanner }) => createInjectionScanner),
});
