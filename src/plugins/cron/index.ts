import { type CronConfig, schema } from '../../generated/source-cron';
import { defineSource } from '../../sdk/source';
import { check } from './check';
import { kindOf, tickOf } from './tick';

export const cron = defineSource<CronConfig>({
  name: 'cron',
  aliases: ['@orgloop/connector-cron'],
  schema,
  types: ['resource.changed'],
  intake: () => ({ poll: 'self' }),
  kinds: ({ schedules }) => schedules.map(({ name }) => kindOf(name)),
  check,
  samples: async () => [tickOf({ name: 'standup' }, Date.UTC(2030, 0, 7, 9))],
  shapes: async (config) => (await import('./shapes')).shapesOf(config),
  load: () => import('./source').then((module) => module.createSource),
});
