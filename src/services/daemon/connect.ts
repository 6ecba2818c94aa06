import { join } from 'node:path';
import { obtain } from '../../base/collections';
import { codeOf, UserError } from '../../base/errors';
import { repositoryOf } from '../../base/repository';
import type { ControlApi } from '../../control/api';
import { controlClient, type Endpoint } from '../../control/client';
import { isEnvFile, Variables } from '../../control/environment';
import { proxyFor } from '../../sdk/http/proxy';
import { runGitSync } from '../../sdk/process/git';
import { claimsOf } from '../apply/authorship';
import type { Host } from '../host';
import { findEnvironment } from '../project/environments';
import { findPlace } from '../project/place';

/** What a stale record looks like: nothing on its port any more, or something that is not its daemon. */
const GONE = new Set(['daemon-down', 'not-a-daemon', 'unauthorized']);

/** The daemon on another machine that `ORGLOOP_URL` names, if it names one. */
export function remoteEndpoint(host: Host): Endpoint | undefined {
  const place = findEnvironment(host);
  const variables = new Variables(host.env, place);
  const url = variables.lookup('ORGLOOP_URL');
  if (!url) return undefined;
  const { dir } = place;
  const file = variables.origin('ORGLOOP_URL');
  if (isEnvFile(file) && isTracked(host, dir, file)) {
    const help = `Run "git rm --cached ${file}", or set ORGLOOP_URL in the environment.`;
    throw new UserError('env-tracked', `Git tracks ${file}, so ORGLOOP_URL is not taken from it`, help);
  }
  const token = variables.lookup('ORGLOOP_TOKEN')?.trim();
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new UserError('bad-url', 'ORGLOOP_URL is not a URL', 'Write it as https://host:port.');
  }
  if (token && /[^!-~]/.test(token)) {
    const help = 'Give it only the first line that "orgloop token create" prints.';
    throw new UserError('no-token', 'ORGLOOP_TOKEN holds more than a token', help);
  }
  if (token) return { url, token, viaProxy: viaProxy(new URL(url), variables, host, dir) };
  throw new UserError(
    'no-token',
    'ORGLOOP_URL is set, but ORGLOOP_TOKEN is not',
    'Make one with "orgloop token create".',
  );
}

function viaProxy(url: URL, variables: Variables, host: Host, dir: string): Endpoint['viaProxy'] {
  const names = variables.projectNames().filter((name) => /^(https?|no)_proxy$/i.test(name));
  const files = names.map((name) => variables.origin(name)).filter(isEnvFile);
  const proxy = proxyFor(url, files.some((file) => isTracked(host, dir, file)) ? host.env : variables.all());
  return proxy && (async (target) => (await import('../../sdk/http/connection')).requestOptionsVia(proxy, target));
}

/** By path: what git has said about a file. */
const tracked = new Map<string, boolean>();

/** A pull request could add a `.env` that sends the pipeline's token, and the whole project, to a host of its choice. */
function isTracked({ env }: Host, dir: string, file: string): boolean {
  return obtain(tracked, join(dir, file), () => {
    if (repositoryOf(dir) === undefined) return false;
    // On macOS a committed `.ENV` is read as `.env`.
    const { ok, stdout, stderr } = runGitSync(['ls-files', '--', `:(icase)${file}`], { cwd: dir, env });
    if (ok) return stdout.length > 0;
    const message = `Cannot tell whether git tracks ${file}, so the way to the daemon is not taken from it`;
    throw new UserError('env-tracked', message, `Use environment variables, or mend this: ${stderr.trim()}`);
  });
}

/** The running daemon, if there is one. A remote one is taken to be running: not reaching it is an error. */
export async function findDaemon(host: Host): Promise<ControlApi | undefined> {
  const remote = remoteEndpoint(host);
  if (remote) return controlClient(remote, claimsOf(host));
  const record = findPlace(host).state.readDaemon();
  if (!record) return undefined;
  const api = controlClient(record, claimsOf(host));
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
