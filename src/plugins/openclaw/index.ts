import { type OpenClawConfig, schema } from '../../generated/actor-openclaw';
import { schema as routeSchema } from '../../generated/actor-openclaw-route';
import { defineActor } from '../../sdk/actor';
import { checkToken } from '../../sdk/http/token';

export const openclaw = defineActor<OpenClawConfig>({
  name: 'openclaw',
  aliases: ['@orgloop/connector-openclaw'],
  schema,
  routeSchema,
  agent: true,
  // The gateway answers when the run has ended.
  timeout: '30m',
  reportsStop: true,
  // Inside the request's JSON, the events' JSON may double. That leaves 62 KB of the gateway's 256 for the prompt.
  maxWakeBytes: 96 * 1024,
  check(config) {
    const problems = checkToken(config, 'auth_token_env', { required: false });
    if (config.lane === undefined) return problems;
    const message = 'Current OpenClaw gateways ignore "lane"';
    return [...problems, { path: ['lane'], severity: 'warning', message, help: 'Remove it.' }];
  },
  variables: {
    auth_token_env: {
      description: "The value of hooks.token in the gateway's config, which is not the gateway's own token",
      help_url: 'https://docs.openclaw.ai/automation/webhook',
    },
  },
  load: () => import('./actor').then(({ createActor }) => createActor),
});
