import { type GithubConfig, schema } from '../../generated/source-github';
import { type GithubWebhookConfig, schema as webhookSchema } from '../../generated/source-github-webhook';
import { pushIntake } from '../../sdk/hooks/push';
import { defineSource } from '../../sdk/source';
import { checkPolled, checkPushed, knownEvents, reconciles } from './config';
import { polledKinds, pushedKinds } from './kinds';

const variables = {
  repo: { description: 'The GitHub repository, as owner/name' },
  token: {
    description: "A GitHub token that can read the repository's pull requests, issues and actions",
    help_url: 'https://github.com/settings/tokens',
  },
  secret: {
    description: "The secret entered in the GitHub webhook's settings",
    help_url: 'https://docs.github.com/en/webhooks/using-webhooks/validating-webhook-deliveries',
  },
};

const samples = () => import('./samples').then((module) => module.samples());

export const github = defineSource<GithubConfig>({
  name: 'github',
  aliases: ['@orgloop/connector-github'],
  schema,
  knowsAuthors: true,
  variables,
  samples,
  types: ['resource.changed'],
  cursorKeys: ['repo', 'base_url'],
  intake: ({ secret }) => ({ poll: 'interval', ...(secret !== undefined && { push: 'signed' }) }),
  kinds: ({ events, secret }) => (secret === undefined ? polledKinds : pushedKinds)(knownEvents(events)),
  check: checkPolled,
  async shapes(config) {
    const push = config.secret === undefined ? undefined : 'signed';
    return (await import('./shapes')).shapesOf({ ...config, selection: config.base_url, polls: true, push });
  },
  load: () => import('./source').then(({ createPolled }) => createPolled),
});

export const githubWebhook = defineSource<GithubWebhookConfig>({
  name: 'github-webhook',
  knowsAuthors: true,
  aliases: ['@orgloop/connector-github-webhook'],
  schema: webhookSchema,
  variables,
  samples,
  types: ['resource.changed'],
  cursorKeys: ['repo_owner', 'repo_name', 'base_url'],
  intake: (config) => ({ ...pushIntake(config), ...(reconciles(config) && { poll: 'self' }) }),
  kinds: ({ events }) => pushedKinds(knownEvents(events)),
  check: checkPushed,
  async shapes(config) {
    const polls = reconciles(config);
    // Only with a token does it learn that an author is a private member, or which pull request an event is about.
    const hasToken = (config.token ?? config.token_command) !== undefined;
    const selection = [config.base_url, config.repo_owner, config.repo_name, hasToken];
    return (await import('./shapes')).shapesOf({ ...config, selection, polls, push: pushIntake(config).push });
  },
  load: () => import('./source').then(({ createPushed }) => createPushed),
});
