import { type DockerConfig, schema } from '../../generated/actor-docker';
import { schema as routeSchema } from '../../generated/actor-docker-route';
import { defineActor } from '../../sdk/actor';
import { checkRoute } from './check';

export const docker = defineActor<DockerConfig>({
  name: 'docker',
  aliases: ['@orgloop/connector-docker'],
  schema,
  routeSchema,
  checkRoute,
  // Room for a route's `delay`. The command itself is bounded by `config.timeout`.
  timeout: '1h',
  load: () => import('./actor').then((module) => module.createActor),
});
