import { type SlackConfig, schema } from '../../generated/actor-slack';
import { schema as routeSchema } from '../../generated/actor-slack-route';
import { defineActor } from '../../sdk/actor';
import { idleKey } from '../../sdk/config/problems';
import { checkToken } from '../../sdk/http/token';
import type { Problem } from '../../sdk/schema';

export const slack = defineActor<SlackConfig>({
  name: 'slack',
  schema,
  routeSchema,
  perEventKeys: ['text'],
  variables: {
    webhook_url: {
      description: "The URL of a Slack app's incoming webhook",
      help_url: 'https://api.slack.com/messaging/webhooks',
    },
    token: {
      description: "A Slack app's bot token (xoxb-…), with the chat:write scope",
      help_url: 'https://api.slack.com/apps',
    },
  },
  check(config): Problem[] {
    if (config.webhook_url !== undefined) {
      const problems: Problem[] = ['token', 'token_command', 'token_ttl', 'channel']
        .filter((key) => key in config)
        .map((key) => ({
          path: [key],
          message: `"${key}" cannot be used with "webhook_url", which has its own channel and needs no token`,
        }));
      if (config.base_url !== schema.json.properties?.base_url?.default)
        problems.push(idleKey('base_url', 'the actor posts to "webhook_url"'));
      return problems;
    }
    if (config.token === undefined && config.token_command === undefined) {
      return [{ path: [], message: '"webhook_url", "token" or "token_command" is required' }];
    }
    if (config.channel === undefined) return [{ path: [], message: '"channel" is required with a token' }];
    return checkToken(config, 'token');
  },
  checkRoute: (route, { webhook_url }) =>
    ['channel', 'thread_key']
      .filter((key) => webhook_url !== undefined && key in route)
      .map((key) => ({
        path: [key],
        onKey: true,
        message: `"${key}" needs a bot token, and this actor posts to an incoming webhook`,
        help: 'Remove it, or give the actor "token" and "channel" in place of "webhook_url".',
      })),
  load: () => import('./actor').then((module) => module.createActor),
});
