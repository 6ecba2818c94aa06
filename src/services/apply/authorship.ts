// Who makes a change, and for which pull request: what the history and the audit trail record of it.

import { hostname } from 'node:os';
import { readTextIfPresent } from '../../base/files';
import type { Claims } from '../../control/claims';
import type { Host } from '../host';

export function claimsOf(host: Host): Claims {
  return { who: whoIs(host), message: host.message, environment: host.environment };
}

function whoIs({ env }: Host): string {
  if (env.GITHUB_ACTOR) return `${env.GITHUB_ACTOR} (GitHub Actions)`;
  if (env.GITLAB_USER_LOGIN) return `${env.GITLAB_USER_LOGIN} (GitLab CI)`;
  return `${env.USER ?? env.LOGNAME ?? env.USERNAME ?? `uid ${process.getuid?.()}`}@${hostname()}`;
}

interface GitHubEvent {
  pull_request?: { number: number };
  head_commit?: { message: string };
}

/** The URL of the pull request that a pipeline applies. After a merge, only the commit's message still names it. */
export function pullRequestOf({ env }: Host): string | undefined {
  if (env.ORGLOOP_PULL_REQUEST) return env.ORGLOOP_PULL_REQUEST;
  if (env.GITLAB_CI) {
    const number = env.CI_MERGE_REQUEST_IID ?? /^See merge request \S*!(\d+)$/m.exec(env.CI_COMMIT_MESSAGE ?? '')?.[1];
    return number && `${env.CI_PROJECT_URL}/-/merge_requests/${number}`;
  }
  if (!env.GITHUB_EVENT_PATH) return undefined;
  const event = JSON.parse(readTextIfPresent(env.GITHUB_EVENT_PATH) || '{}') as GitHubEvent;
  const [subject = ''] = (event.head_commit?.message ?? '').split('\n');
  const [, merged, squashed] = /^Merge pull request #(\d+) |\(#(\d+)\)$/.exec(subject) ?? [];
  const number = event.pull_request?.number ?? merged ?? squashed;
  const server = env.GITHUB_SERVER_URL ?? 'https://github.com';
  return number === undefined ? undefined : `${server}/${env.GITHUB_REPOSITORY}/pull/${number}`;
}
