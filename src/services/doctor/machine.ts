// Checks of what the daemon needs from the machine that it runs on.

import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { codeOf, messageOf } from '../../base/errors';
import { describeDuration } from '../../base/units';
import { OTHER_RELEASE_HELP } from '../../control/api';
import { envFileOf } from '../../control/environment';
import { remoteEndpoint } from '../daemon/connect';
import { type Check, checksOf, type Observations } from './check';

const MB = 1024 * 1024;
const FREE_BYTES = { error: 50 * MB, warning: 500 * MB };

export function checkNode(): Check[] {
  const check = checksOf('dependency', 'node');
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  const isSupported = major > 20 || (major === 20 && minor >= 20);
  return [
    isSupported
      ? check('ok', process.version)
      : check('error', `${process.version} is too old`, 'Install Node 20.20, 22 or 24.'),
  ];
}

export function checkStateFolder({ host, place: { dir, state } }: Observations): Check[] {
  if (remoteEndpoint(host)) return [];
  const check = checksOf('dependency', 'state folder');
  const exists = existsSync(state.dir);
  const folder = exists ? state.dir : dir;
  try {
    if (!statSync(folder).isDirectory())
      return [check('error', `${folder} is not a folder`, 'Remove it, or set ORGLOOP_STATE_DIR.')];
    for (const path of [folder, state.database].filter(existsSync)) accessSync(path, constants.R_OK | constants.W_OK);
    state.readState();
  } catch (error) {
    const fix = codeOf(error)?.startsWith('E')
      ? 'Give this user access to it, or set ORGLOOP_STATE_DIR.'
      : 'Restart the daemon, which writes it anew.';
    return [check('error', messageOf(error), fix)];
  }
  const { bavail, bsize } = statfsSync(folder);
  const free = bavail * bsize;
  const room = free >= 1024 * MB ? `${Math.floor(free / 1024 / MB)} GB free` : `${Math.floor(free / MB)} MB free`;
  const problems: Check[] = [];
  if (free < FREE_BYTES.warning) {
    const fix = 'Free some space, or lower defaults.event_retention. On a full disk, senders get 503.';
    problems.push(check(free < FREE_BYTES.error ? 'error' : 'warning', `Only ${room} on its disk`, fix));
  }
  if (existsSync(state.database) && process.platform !== 'win32' && (statSync(folder).mode & 0o077) !== 0) {
    problems.push(check('warning', 'Other users can read the stored events', `chmod 700 ${folder}`));
  }
  return problems.length > 0 ? problems : [check('ok', `${exists ? 'Writable' : 'Can be made'}, ${room}`)];
}

export async function checkPort({ place, variables, daemon, unreachable }: Observations): Promise<Check[]> {
  if (daemon || unreachable) return [];
  const check = checksOf('service', 'port');
  const host = variables.lookup('ORGLOOP_HOST') || '127.0.0.1';
  const port = variables.lookup('ORGLOOP_PORT') || '4800';
  const server = createServer();
  try {
    await new Promise<void>((resolve, reject) =>
      server.once('error', reject).listen({ host, port: Number(port) }, resolve),
    );
    await new Promise((resolve) => server.close(resolve));
    return [check('ok', `${host}:${port} is free`)];
  } catch (error) {
    const why = codeOf(error) === 'EADDRINUSE' ? 'is taken by another program' : `cannot be used: ${messageOf(error)}`;
    return [
      check(
        'error',
        `${host}:${port} ${why}`,
        `Set ORGLOOP_PORT to a free port in ${envFileOf(place.environment)}. Each ${place.environment ? 'environment' : 'project'} needs its own.`,
      ),
    ];
  }
}

export function checkDaemon({
  host,
  place,
  daemon,
  unreachable,
  storeFails,
  isOtherRelease,
  applied,
  findings,
}: Observations): Check[] {
  const check = checksOf('service', 'daemon');
  if (unreachable && isOtherRelease) return [check('error', unreachable, OTHER_RELEASE_HELP)];
  if (unreachable && storeFails)
    return [
      check('error', unreachable, 'It runs, but cannot read its database. It resumes by itself once that works.'),
    ];
  if (unreachable)
    return [
      check(
        'error',
        unreachable,
        remoteEndpoint(host)
          ? 'Check ORGLOOP_URL and ORGLOOP_TOKEN.'
          : 'orgloop stop --force && orgloop start --resume --daemon',
      ),
    ];
  if (!daemon) {
    if (!applied) return [check('ok', 'Not running; "orgloop apply" starts it')];
    const how = place.state.readDaemon()
      ? `It ended without being stopped; see ${place.state.daemonLog}`
      : 'It is stopped, so no event is received';
    return [check('warning', how, 'orgloop start --resume --daemon')];
  }
  const { now, nodes } = daemon.status;
  const failing = new Set(findings.flatMap((finding) => (finding.subject === 'daemon' ? [finding.node] : [])));
  return nodes.flatMap(({ id, version, startedAt, serial, hookUrl }) => {
    const isOneOfSeveral = nodes.length > 1;
    if (failing.has(isOneOfSeveral ? id : undefined)) return [];
    const node = isOneOfSeveral ? checksOf('service', `node ${id}`) : check;
    if (version !== host.version)
      return node('warning', `It is version ${version}, and this command is ${host.version}`, 'Restart it.');
    return node('ok', `Revision ${serial}, up ${describeDuration(now - startedAt)}${hookUrl ? `, on ${hookUrl}` : ''}`);
  });
}
