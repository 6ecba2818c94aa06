import { didYouMean } from '../../base/suggest';
import { type GithubConfig, schema } from '../../generated/source-github';
import { type GithubWebhookConfig, schema as webhookSchema } from '../../generated/source-github-webhook';
import { hasReference } from '../../graph/variables';
import type { Problem } from '../../sdk/schema';
import { defineSource } from '../../sdk/source';
import { checkToken } from '../../sdk/token';
import { POLLED_KINDS, polledKinds, pushedKinds } from './kinds';

const variables = {
  repo: { description: 'The GitHub repository, as owner/name' },
  token: {
    description: "A GitHub token that can read the repository's pull requests, issues, actions and checks",
    help_url: 'https://github.com/settings/tokens',
  },
  secret: {
    description: "The secret entered in the GitHub webhook's settings",
    help_url: 'https://docs.github.com/en/webhooks/using-webhooks/validating-webhook-deliveries',
  },
};

/** The list, or none (which selects everything) while a variable stands in it. */
const known = (events: string[]): string[] => ([events].flat().some(hasReference) ? [] : events);

export const github = defineSource<GithubConfig>({
  name: 'github',
  aliases: ['@orgloop/connector-github'],
  schema,
  variables,
  types: ['resource.changed'],
  cursorKeys: ['repo', 'base_url'],
  intake: ({ secret }) => ({ poll: 'interval', ...(secret !== undefined && { push: 'signed' }) }),
  kinds: ({ events, secret }) => (secret === undefined ? polledKinds : pushedKinds)(known(events)),
  check: (config) => [...checkToken(config, 'token'), ...checkRepo(config), ...checkPolledEvents(config)],
  load: () => Promise.reject(new Error('The GitHub source is not built yet')),
});

export const githubWebhook = defineSource<GithubWebhookConfig>({
  name: 'github-webhook',
  aliases: ['@orgloop/connector-github-webhook'],
  schema: webhookSchema,
  variables,
  types: ['resource.changed'],
  cursorKeys: ['repo_owner', 'repo_name', 'base_url'],
  intake: (config) => ({ push: config.secret === undefined ? 'unsigned' : 'signed' }),
  kinds: ({ events }) => pushedKinds(known(events)),
  check: (config) => checkToken(config, 'token', { required: false }),
  load: () => Promise.reject(new Error('The GitHub source is not built yet')),
});

function checkRepo({ repo }: GithubConfig): Problem[] {
  if (hasReference(repo) || /^[\w-][\w.-]*\/(?!\.\.?$)[\w.-]+$/.test(repo)) return [];
  return [{ path: ['repo'], message: '"repo" must be written as owner/name', help: 'For example: acme/widgets' }];
}

function checkPolledEvents({ events, secret }: GithubConfig): Problem[] {
  if (secret !== undefined) return [];
  return known(events).flatMap((name, index) => {
    if (polledKinds([name]).length > 0) return [];
    const help = didYouMean(name, POLLED_KINDS) ?? 'Set "secret" to take webhooks, which bring every kind of event.';
    return [{ path: ['events', index], message: `Polling GitHub never gives "${name}"`, help }];
  });
}
