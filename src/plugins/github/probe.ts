import { messageOf } from '../../base/errors';
import type { Finding } from '../../sdk/plugin';
import { failedProbe } from '../../sdk/polling/feeds';
import { type GithubApi, GithubError, unless } from './api';

const FIX = 'Create a token with read access to the repository at https://github.com/settings/tokens';

export async function probe(api: GithubApi, root: string): Promise<Finding[]> {
  try {
    // An app's installation token has no user.
    const user = await unless([403], api.get(`${root}/user`));
    if (api.repo) await api.get(api.path(''));
    const scopes = user?.headers['x-oauth-scopes'];
    const identity = user?.json<{ login: string }>().login ?? 'an app installation';
    const detail = `GitHub accepts the token of ${identity}${api.repo && `, which can see ${api.repo}`}`;
    return [
      { category: 'credential', status: 'ok', detail, identity, ...(scopes && { scopes: `${scopes}`.split(/,\s*/) }) },
    ];
  } catch (error) {
    const hidden = error instanceof GithubError && error.status < 500;
    const fix =
      hidden && error.status === 404
        ? `Check the spelling of repo (${api.repo}). If it is right: ${FIX.replace('C', 'c')}`
        : FIX;
    return [
      hidden ? { category: 'credential', status: 'error', detail: messageOf(error), fix } : failedProbe(error, FIX),
    ];
  }
}
