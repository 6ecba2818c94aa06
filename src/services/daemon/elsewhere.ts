import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import { UserError } from '../../base/errors';
import type { ControlApi } from '../../control/api';
import { type Listing, listedDaemons } from '../../control/directory';
import { StateFolder } from '../../control/state-folder';
import { projectRunning, RUN_VARIABLE } from '../../sdk/process/run-marker';
import type { Host } from '../host';
import { findPlace } from '../project/place';
import { findDaemon, remoteEndpoint } from './connect';

/** Within an `exec` run, a command means the daemon that started it, unless it is in or names another project. */
export function withProjectOfRun(host: Host): Host {
  const projectDir = projectRunning(host.env[RUN_VARIABLE]);
  if (projectDir === undefined || host.env.ORGLOOP_STATE_DIR) return host;
  const { dir, manifest } = findPlace(host);
  if (dir !== projectDir && (manifest !== undefined || host.config !== undefined)) return host;
  // Each environment has a daemon, and a run's marker lies in the state folder of its own.
  const marker = host.env[RUN_VARIABLE] ?? '';
  const listing = listedDaemons(host.env).find(({ stateDir }) => marker.startsWith(join(stateDir, 'data', sep)));
  return listing && isOfEnvironment(host, listing) ? hostOf(host, listing) : { ...host, config: projectDir };
}

/**
 * Outside any project, a command means the daemon that this user has running: this gives a host that names it.
 * Among several, `isMeant` chooses, and if it accepts none, any will do.
 */
export async function withRunningProject(host: Host, isMeant?: (api: ControlApi) => Promise<boolean>): Promise<Host> {
  if (host.config !== undefined || host.env.ORGLOOP_STATE_DIR || remoteEndpoint(host)) return host;
  const { manifest, state } = findPlace(host);
  if (manifest !== undefined || existsSync(state.path('daemon.lock'))) return host;

  const running: Host[] = [];
  const meant: Host[] = [];
  for (const listing of listedDaemons(host.env).filter((each) => isOfEnvironment(host, each))) {
    const there = hostOf(host, listing);
    const api = await findDaemon(there);
    if (api) running.push(there);
    if (api && (!isMeant || (await isMeant(api)))) meant.push(there);
  }
  if (meant.length <= 1) return meant[0] ?? running[0] ?? host;
  const choices = meant
    .map(({ config, environment }) => `--config ${config}${environment ? ` -e ${environment}` : ''}`)
    .sort();
  throw new UserError('several-projects', 'Several projects are running', `Add ${choices.join(' or ')}.`);
}

function hostOf(host: Host, { projectDir, stateDir }: Listing): Host {
  return { ...host, config: projectDir, stateDir, environment: new StateFolder(stateDir).readEnvironment() };
}

function isOfEnvironment(host: Host, listing: Listing): boolean {
  return host.environment === undefined || host.environment === hostOf(host, listing).environment;
}
