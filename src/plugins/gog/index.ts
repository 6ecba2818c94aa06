import { type GogConfig, schema } from '../../generated/source-gog';
import { defineSource } from '../../sdk/source';

export const gog = defineSource<GogConfig>({
  name: 'gog',
  aliases: ['@orgloop/connector-gog'],
  schema,
  intake: () => ({ poll: 'interval' }),
  types: ['resource.changed'],
  kinds: () => ['email.received', 'email.label_changed'],
  cursorKeys: ['account'],
  variables: { account: { description: 'A Gmail address that "gog auth add" has signed in to' } },
  samples: () => import('./events').then(({ samples }) => samples()),
  shapes: async (config) => (await import('./shapes')).shapesOf(config),
  load: () => import('./source').then(({ createSource }) => createSource),
});
