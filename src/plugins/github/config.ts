// What the schemas cannot say.
import { didYouMean } from '../../base/suggest';
import type { GithubConfig } from '../../generated/source-github';
import type { GithubWebhookConfig } from '../../generated/source-github-webhook';
import { hasReference } from '../../graph/variables';
import { checkPushKeys } from '../../sdk/hooks/push';
import { checkToken } from '../../sdk/http/token';
import type { Problem } from '../../sdk/schema';
import { OPT_IN_KINDS, POLLED_KINDS, polledKinds } from './kinds';

export function isRepoName(text: string): boolean {
  return /^[\w-][\w.-]*\/(?!\.\.?$)[\w.-]+$/.test(text);
}

/** The list, or one that selects everything while a variable stands in it. */
export function knownEvents(events: string[]): string[] {
  return [events].flat().some(hasReference) ? ['*', ...OPT_IN_KINDS] : events;
}

/** Whether a webhook source also polls for deliveries that it missed. */
export function reconciles(config: GithubWebhookConfig): boolean {
  const { token, token_command, repo_owner, repo_name, reconciliation_interval_ms } = config;
  return Boolean((token ?? token_command) && repo_owner && repo_name && reconciliation_interval_ms);
}

export function checkPolled(config: GithubConfig): Problem[] {
  const problems = checkToken(config, 'token');
  if (!hasReference(config.repo) && !isRepoName(config.repo)) {
    problems.push({ path: ['repo'], message: '"repo" must be written as owner/name', help: 'As in acme/widgets.' });
  }
  for (const [index, name] of knownEvents(config.events).entries()) {
    if (config.secret !== undefined || polledKinds([name]).length > 0) continue;
    // OrgLoop 0.7.9 documented this name for both of its connectors.
    const tolerated = name === 'issue_comment.deleted';
    problems.push({
      severity: tolerated ? 'warning' : 'error',
      path: ['events', index],
      message: `Polling GitHub never gives "${name}"`,
      help:
        (!tolerated && didYouMean(name, [...POLLED_KINDS, ...OPT_IN_KINDS])) ||
        'Set "secret" to take webhooks, which bring every kind.',
    });
  }
  return problems;
}

export function checkPushed(config: GithubWebhookConfig): Problem[] {
  const problems = [...checkToken(config, 'token', { required: false }), ...checkPushKeys(config)];
  const named = (['repo_owner', 'repo_name'] as const).find((key) => config[key] !== undefined);
  const ignored = (key: string, message: string): void => {
    problems.push({ severity: 'warning', path: [key], message });
  };
  if (reconciles(config)) return problems;
  if (named && config.reconciliation_interval_ms !== 0) {
    ignored(named, 'Missed deliveries are polled for only with "repo_owner", "repo_name" and a token');
  }
  if (![0, 120_000].includes(config.issue_comment_edit_debounce_ms)) {
    ignored('issue_comment_edit_debounce_ms', 'Edits are gathered only in a repository that is also polled');
  }
  return problems;
}
