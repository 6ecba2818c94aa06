import { messageOf } from '../../base/errors';
import type { Finding } from '../../sdk/plugin';
import { failedProbe } from '../../sdk/polling/feeds';
import { type GithubApi, GithubError, unless } from './api';
import { feedsFor, SUITES } from './feed-table';
import type { Repository } from './resources';

const TOKENS_URL = 'https://github.com/settings/tokens';
const FIX = `Create a token with read access to the repository at ${TOKENS_URL}`;

export const WITHOUT_TOKEN: Finding = {
  category: 'credential',
  status: 'ok',
  detail: 'It has no token, so private members of an organization will have the author_type "external"',
};

export const SUITES_LEFT_OUT =
  'A fine-grained token cannot read check suites, so polling gives no check_suite.completed';

/** Whether polling goes on without the check suites: `events` does not name them, and no permission would help. */
export function leavesOut(feed: string, error: unknown, events: string[]): boolean {
  return !events.some((name) => name.startsWith('check_suite')) && isBeyondToken(feed, error);
}

function isBeyondToken(feed: string, error: unknown): boolean {
  return feed === SUITES && error instanceof GithubError && error.refusesFineGrainedToken;
}

export function describeRename(repo: string, { full_name }: Repository): string | undefined {
  return full_name && full_name.toLowerCase() !== repo.toLowerCase() ? `${repo} is now called ${full_name}` : undefined;
}

export async function probe(api: GithubApi, root: string, events: string[]): Promise<Finding[]> {
  try {
    const token = await probeToken(api, root);
    if (!api.repo) return [token];
    const rename = describeRename(api.repo, (await api.get(api.path(''))).json());
    const findings: Finding[] = [{ ...token, detail: `${token.detail}, which can see ${api.repo}` }];
    const fix = 'Events still come, under the old name. Write the new one before another repository takes the old.';
    if (rename) findings.push({ category: 'service', status: 'warning', detail: rename, fix });
    return [...findings, ...(await probeFeeds(api, events))];
  } catch (error) {
    if (!(error instanceof GithubError) || error.status >= 500) return [failedProbe(error, FIX)];
    const spelling = `Check the spelling of repo (${api.repo}). If it is right, create a token that can read it at ${TOKENS_URL}`;
    return [
      { category: 'credential', status: 'error', detail: messageOf(error), fix: error.status === 404 ? spelling : FIX },
    ];
  }
}

async function probeToken(api: GithubApi, root: string): Promise<Finding> {
  // An app's installation token has no user.
  const user = await unless([403], api.get(`${root}/user`));
  const scopes = user?.headers['x-oauth-scopes'];
  const identity = user?.json<{ login: string }>().login ?? 'an app installation';
  const detail = `GitHub accepts the token of ${identity}`;
  return {
    category: 'credential',
    status: 'ok',
    detail,
    identity,
    ...(scopes && { scopes: `${scopes}`.split(/,\s*/) }),
  };
}

/** A token that can see the repository may still lack the permission for one of its lists. */
async function probeFeeds(api: GithubApi, events: string[]): Promise<Finding[]> {
  const refusals = new Map<string, GithubError | undefined>();
  const findings: Finding[] = [];
  for (const [name, { list }] of feedsFor(events)) {
    if (!refusals.has(list)) refusals.set(list, await refusalOf(api, list));
    const error = refusals.get(list);
    if (!error) continue;
    if (leavesOut(name, error, events)) {
      const fix = 'If no route needs them, list the other kinds in "events". Otherwise use a classic token or an app.';
      findings.push({ category: 'credential', status: 'warning', detail: SUITES_LEFT_OUT, fix });
      continue;
    }
    const remedy = isBeyondToken(name, error) ? 'Use a classic token or an app' : 'Give the token that permission';
    const fix = `${remedy}, or leave those kinds out of "events".`;
    findings.push({ category: 'credential', status: 'error', detail: `Cannot poll ${name}: ${error.message}`, fix });
  }
  return findings;
}

async function refusalOf(api: GithubApi, list: string): Promise<GithubError | undefined> {
  try {
    // A repository without commits has no HEAD.
    await unless([404, 409, 422], api.get(api.path(`${list}?per_page=1`)));
    return undefined;
  } catch (error) {
    if (error instanceof GithubError && error.status < 500) return error;
    throw error;
  }
}
