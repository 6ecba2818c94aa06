// The projects that a pipeline covers, and the daemon behind each of their environments.
import { relative, resolve } from 'node:path';
import { distinct } from '../../base/collections';
import { UserError } from '../../base/errors';
import type { Host } from '../host';
import { eachEnvironment } from '../project/environments';
import { findProject } from '../project/place';

export interface CiProject {
  /** From the working folder, which in a pipeline is the root of the repository. */
  folder: string;
  host: Host;
}

/** The names of the pipeline's variables for one daemon. */
export interface DaemonVariables {
  url: string;
  readToken: string;
  applyToken: string;
}

export interface CiDaemon {
  environment: string | undefined;
  variables: DaemonVariables;
  /** Reaches the daemon. Absent if its URL or the token is not set. */
  host?: Host;
}

export function foldersIn(list: string): string[] {
  return distinct(list.split('\n').map((line) => line.trim())).filter(Boolean);
}

/** Those that `ORGLOOP_PROJECTS` lists, one folder on each line, or else the one that any command would find. */
export function listProjects(host: Host): CiProject[] {
  const listed = host.config === undefined ? foldersIn(host.env.ORGLOOP_PROJECTS ?? '') : [];
  const dirs = listed.length > 0 ? listed.map((folder) => resolve(host.cwd, folder)) : [findProject(host).dir];
  // The project's scripts and npm's settings come from the change, so they get none of the pipeline's tokens.
  const env = Object.fromEntries(Object.entries(host.env).filter(([name]) => !/^ORGLOOP_(\w+_)?TOKEN/.test(name)));
  return dirs.map((dir) => ({ folder: relative(host.cwd, dir) || '.', host: { ...host, env, config: dir } }));
}

/** `ORGLOOP_URL_OPS_PROD` for the environment `prod` of the project in `ops`. */
export function variablesFor(folder: string, environment: string | undefined): DaemonVariables {
  const words = `${folder} ${environment ?? ''}`.toUpperCase().match(/[A-Z0-9]+/g) ?? [];
  const suffix = words.map((word) => `_${word}`).join('');
  return {
    url: `ORGLOOP_URL${suffix}`,
    readToken: `ORGLOOP_READ_TOKEN${suffix}`,
    applyToken: `ORGLOOP_TOKEN${suffix}`,
  };
}

/** In the order in which the environments are declared. `pipeline` is the host that has the tokens. */
export function daemonsOf(pipeline: Host, project: CiProject, token: 'readToken' | 'applyToken'): CiDaemon[] {
  return eachEnvironment(project.host).map((host) => {
    const { environment } = host;
    const variables = variablesFor(project.folder, environment);
    const access = { ORGLOOP_URL: pipeline.env[variables.url], ORGLOOP_TOKEN: pipeline.env[variables[token]] };
    const isSet = access.ORGLOOP_URL && access.ORGLOOP_TOKEN;
    return { environment, variables, host: isSet ? { ...host, env: { ...host.env, ...access } } : undefined };
  });
}

/** A host for each daemon. With a variable missing, a command would take the runner itself for the daemon's machine. */
export function requireDaemons(pipeline: Host, project: CiProject, token: 'readToken' | 'applyToken'): Host[] {
  const daemons = daemonsOf(pipeline, project, token);
  const missing = daemons
    .flatMap(({ variables }) => [variables.url, variables[token]])
    .filter((name) => !pipeline.env[name]);
  if (missing.length === 0) return daemons.flatMap(({ host }) => host ?? []);
  const help =
    'Set them in the settings of the repository. After adding an environment, run "orgloop init --ci" again.';
  throw new UserError('no-daemon', `The pipeline has no value for ${missing.join(', ')}`, help);
}
