import { schema as actorSchema, type WebhookActorConfig } from '../../generated/actor-webhook';
import { schema as sourceSchema, type WebhookSourceConfig } from '../../generated/source-webhook';
import { defineActor } from '../../sdk/actor';
import { checkPushKeys, checkSigning, pushIntake, SIGNING_SECRET } from '../../sdk/hooks/push';
import { defineSource } from '../../sdk/source';
import { checkActor, checkBatch } from './check';

const names = { name: 'webhook', aliases: ['@orgloop/connector-webhook'] };

export const webhookSource = defineSource<WebhookSourceConfig>({
  ...names,
  schema: sourceSchema,
  check: (config) => [...checkPushKeys(config), ...checkSigning(config)],
  intake: pushIntake,
  variables: { secret: SIGNING_SECRET },
  samples: async () => [
    {
      provenance: { platform: 'webhook', platform_event: 'deploy.finished' },
      payload: { type: 'deploy.finished', service: 'billing', version: '4.2.0' },
    },
  ],
  shapes: async (config) => (await import('./shapes')).shapesOf(config),
  load: () => import('./source').then((module) => module.createSource),
});

export const webhookActor = defineActor<WebhookActorConfig>({
  ...names,
  schema: actorSchema,
  check: checkActor,
  checkBatch,
  variables: {
    url: { description: 'The address that wakes are sent to' },
    auth: { description: 'The credential that the receiver expects' },
    secret: { description: 'The secret that the receiver checks signatures with' },
  },
  load: () => import('./actor').then((module) => module.createActor),
});
