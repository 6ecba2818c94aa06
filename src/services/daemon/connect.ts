import { codeOf, UserError } from '../../base/errors';
import type { ControlApi } from '../../control/api';
import { controlClient, type Endpoint } from '../../control/client';
import type { Host } from '../host';
import { findPlace } from '../project/place';

/** What a stale record looks like: nothing on its port any more, or something that is not its daemon. */
const GONE = new Set(['daemon-down', 'not-a-daemon', 'unauthorized']);

/** The daemon on another machine that `ORGLOOP_URL` names, if it names one. */
export function remoteEndpoint({ env }: Host): Endpoint | undefined {
  const { ORGLOOP_URL: url, ORGLOOP_TOKEN: token } = env;
  if (!url) return undefined;
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new UserError('bad-url', 'ORGLOOP_URL is not a URL', 'Write it as https://host:port.');
  }
  if (token) return { url, token: token.trim() };
  throw new UserError(
    'no-token',
    'ORGLOOP_URL is set, but ORGLOOP_TOKEN is not',
    'Make one with "orgloop token create".',
  );
}

/** The running daemon, if there is one. A remote one is taken to be running: not reaching it is an error. */
export async function findDaemon(host: Host): Promise<ControlApi | undefined> {
  const remote = remoteEndpoint(host);
  if (remote) return controlClient(remote);
  const record = findPlace(host).state.readDaemon();
  if (!record) return undefined;
  const api = controlClient(record);
  try {
    await api.variables({ names: [] });
    return api;
  } catch (error) {
    if (GONE.has(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

export async function requireDaemon(host: Host): Promise<ControlApi> {
  const api = await findDaemon(host);
  if (api) return api;
  throw new UserError('not-running', 'The daemon is not running', 'Start it with "orgloop apply" or "orgloop start".');
}
