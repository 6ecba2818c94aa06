import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { checkEnvironmentName } from '../../base/environments';
import { UserError } from '../../base/errors';
import { StateFolder } from '../../control/state-folder';
import type { Host } from '../host';

export const MANIFEST_NAMES = ['orgloop.yaml', 'orgloop.yml', 'orgloop.YAML', 'orgloop.YML'];

/** Where a project and its state are. */
export interface Place {
  dir: string;
  /** The manifest's file name; absent on a machine that has the state but no checkout. */
  manifest?: string;
  state: StateFolder;
  /** The one that was named, or else the one that the state belongs to. */
  environment: string | undefined;
}

/** The project that `--config` names or that the working folder lies in; else the working folder itself. */
export function findPlace(host: Host): Place {
  const { dir, manifest } = host.config === undefined ? searchUpwards(host.cwd) : named(resolve(host.cwd, host.config));
  const state = stateFolderOf(host, dir);
  return { dir, manifest, state, environment: host.environment ?? state.readEnvironment() };
}

function stateFolderOf({ cwd, env, environment, stateDir }: Host, dir: string): StateFolder {
  if (stateDir !== undefined) return new StateFolder(stateDir);
  const root = new StateFolder(env.ORGLOOP_STATE_DIR ? resolve(cwd, env.ORGLOOP_STATE_DIR) : join(dir, '.orgloop'));
  return environment === undefined ? root : root.of(checkEnvironmentName(environment));
}

/** For commands that read the YAML. */
export function findProject(host: Host): Required<Place> {
  const { manifest, ...place } = findPlace(host);
  if (manifest !== undefined) return { ...place, manifest };
  throw new UserError(
    'no-project',
    `No orgloop.yaml in ${place.dir}${host.config === undefined ? ' or any folder above it' : ''}`,
    'Run "orgloop init" to start a project, or name one with --config.',
  );
}

function manifestIn(dir: string): string | undefined {
  return MANIFEST_NAMES.find((name) => existsSync(join(dir, name)));
}

function named(path: string): { dir: string; manifest?: string } {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UserError('no-project', `${path} does not exist`, 'Check the path given to --config.');
  return stats.isDirectory()
    ? { dir: path, manifest: manifestIn(path) }
    : { dir: dirname(path), manifest: basename(path) };
}

function searchUpwards(start: string): { dir: string; manifest?: string } {
  for (let dir = start; ; dir = dirname(dir)) {
    const manifest = manifestIn(dir);
    if (manifest !== undefined) return { dir, manifest };
    if (dirname(dir) === dir) return { dir: start };
  }
}
