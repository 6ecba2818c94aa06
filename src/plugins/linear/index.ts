import { type LinearConfig, schema } from '../../generated/source-linear';
import { type LinearWebhookConfig, schema as webhookSchema } from '../../generated/source-linear-webhook';
import { idleKey } from '../../sdk/config/problems';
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

/**
 * A default in the schema would also hold for a revision that was applied without the key, and would wake its routes
 * for new kinds with no plan having said so.
 */
const withNotices = <Config>(config: Config): Config => ({ notices: true, ...config });

function checkPolled(config: LinearConfig): Problem[] {
  const problems = checkToken(config, 'api_key');
  if (config.cache_dir !== undefined) problems.push(UNUSED_CACHE);
  if (config.notices !== undefined && config.secret === undefined)
    problems.push(idleKey('notices', 'without a "secret" the source takes no webhooks'));
  return problems;
}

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
  check: checkPolled,
  complete: (config) => (config.secret === undefined ? config : withNotices(config)),
  async shapes({ team, project, base_url, secret, notices }) {
    const { shapesOf } = await import('./shapes');
    return shapesOf({ team, project, base_url }, secret === undefined ? undefined : 'signed', notices);
  },
  load,
});

export const linearWebhook = defineSource<LinearWebhookConfig>({
  name: 'linear-webhook',
  knowsAuthors: true,
  aliases: ['@orgloop/connector-linear-webhook'],
  schema: webhookSchema,
  variables,
  samples,
  types: ['resource.changed'],
  intake: pushIntake,
  kinds: () => PUSHED_KINDS,
  check: (config) => [...checkToken(config, 'api_key', { required: false }), ...checkPushKeys(config)],
  complete: withNotices,
  async shapes(config) {
    const { team, events, base_url } = config;
    // Only with a key does it learn who an author is, and what an issue was before.
    const hasKey = (config.api_key ?? config.token_command) !== undefined;
    return (await import('./shapes')).shapesOf(
      { team, events, base_url, hasKey },
      pushIntake(config).push,
      config.notices,
    );
  },
  load,
});
