import { type LinearConfig, schema } from '../../generated/source-linear';
import { type LinearWebhookConfig, schema as webhookSchema } from '../../generated/source-linear-webhook';
import { checkPushKeys, pushIntake } from '../../sdk/hooks/push';
import { checkToken } from '../../sdk/http/token';
import type { Problem } from '../../sdk/schema';
import { defineSource } from '../../sdk/source';

const KINDS = [
  'comment.created',
  'issue.assignee_changed',
  'issue.created',
  'issue.delegate_changed',
  'issue.labels_changed',
  'issue.priority_changed',
  'issue.state_changed',
];
/** Any other webhook is passed on as `<type>.<action>`. */
const PUSHED_KINDS = [...KINDS, '*.*'];

const variables = {
  team: { description: "The Linear team's key: the ENG of ENG-123" },
  api_key: {
    description: 'A Linear API key with read access',
    help_url: 'https://linear.app/settings/account/security',
  },
  secret: { description: "The Linear webhook's signing secret", help_url: 'https://linear.app/settings/api' },
};

const UNUSED_CACHE: Problem = {
  severity: 'warning',
  path: ['cache_dir'],
  message: `"cache_dir" is not needed: changes are read from each issue's history`,
  help: 'Remove the key.',
};

const samples = () => import('./samples').then((module) => module.samples());
const load = () => import('./source').then(({ createSource }) => createSource);

export const linear = defineSource<LinearConfig>({
  name: 'linear',
  aliases: ['@orgloop/connector-linear'],
  schema,
  knowsAuthors: true,
  variables,
  samples,
  types: ['resource.changed'],
  cursorKeys: ['team', 'project', 'base_url'],
  intake: ({ secret }) => ({ poll: 'interval', ...(secret !== undefined && { push: 'signed' }) }),
  kinds: ({ secret }) => (secret === undefined ? KINDS : PUSHED_KINDS),
  check: (config) => [...checkToken(config, 'api_key'), ...(config.cache_dir === undefined ? [] : [UNUSED_CACHE])],
  async shapes({ team, project, base_url, secret }) {
    const { shapesOf } = await import('./shapes');
    return shapesOf({ team, project, base_url }, secret === undefined ? undefined : 'signed');
  },
  load,
});

export const linearWebhook = defineSource<LinearWebhookConfig>({
  name: 'linear-webhook',
  aliases: ['@orgloop/connector-linear-webhook'],
  schema: webhookSchema,
  variables,
  samples,
  types: ['resource.changed'],
  intake: pushIntake,
  kinds: () => PUSHED_KINDS,
  check: (config) => [...checkToken(config, 'api_key', { required: false }), ...checkPushKeys(config)],
  async shapes(config) {
    const { team, events, base_url } = config;
    return (await import('./shapes')).shapesOf({ team, events, base_url }, pushIntake(config).push);
  },
  load,
});
