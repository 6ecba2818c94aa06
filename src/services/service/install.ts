import { cpSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '../../base/errors';
import { readTextIfPresent } from '../../base/files';
import { HEAP_OPTIONS } from '../../base/heap';
import { Variables } from '../../control/environment';
import { StateFolder } from '../../control/state-folder';
import type { Host } from '../host';
import { findEnvironment } from '../project/environments';
import { composeFile, composeFileName, DOCKERFILE, IMAGE_SOURCE } from './docker';
import { defaultServiceName, launchdUnit, type Manager, systemdUnit, unitPath } from './units';

export interface InstallRequest {
  platform: Manager | 'docker';
  name?: string;
  postgres: boolean;
  force: boolean;
}

export interface Installed {
  platform: InstallRequest['platform'];
  /** The project's manifest, or its folder if it has none. */
  config: string;
  files: string[];
  /** The commands that finish the job. */
  next: string[];
}

/** The shell's settings that the service keeps. Anything secret belongs in `.env`, and stays out of the unit. */
const KEPT = /^(PATH|NODE_EXTRA_CA_CERTS|ORGLOOP_(PORT|HOST|STATE_DIR|METRICS_\w+|CONTROL_ADDR|TLS_\w+))$/;

export function installService(
  host: Host,
  { platform, name = defaultServiceName(host), postgres, force }: InstallRequest,
): Installed {
  const { dir, manifest, state } = findEnvironment(host);
  const { environment } = host;
  const flag = environment === undefined ? '' : ` -e ${environment}`;
  const config = join(dir, manifest ?? '');
  if (platform === 'docker') return { platform, config, ...installContainers(host, dir, postgres, force) };

  if (!/^[\w-]+$/.test(name)) throw new UserError('usage', 'A service name may hold letters, digits, "-" and "_"');
  const env = Object.fromEntries(Object.entries(host.env).filter(([key, value]) => KEPT.test(key) && value)) as Record<
    string,
    string
  >;
  if (env.ORGLOOP_STATE_DIR) env.ORGLOOP_STATE_DIR = state.root;
  const command = [
    process.execPath,
    ...HEAP_OPTIONS,
    join(host.installDir, 'bin/run.js'),
    'start',
    '--resume',
    '--config',
    dir,
  ];
  if (environment !== undefined) command.push('--environment', environment);
  const text = (platform === 'systemd' ? systemdUnit : launchdUnit)({
    name,
    command,
    projectDir: dir,
    logFile: state.daemonLog,
    env,
  });
  state.create();
  const start = `orgloop service start${flag}${name === defaultServiceName(host) ? '' : ` --name ${name}`}`;
  const next = [
    ...(state.readState() ? [] : [`orgloop apply${flag}`]),
    start,
    ...(platform === 'systemd' ? ['loginctl enable-linger'] : []),
  ];
  return { platform, config, files: writeAll({ [unitPath(platform, name, host.env)]: text }, force), next };
}

function installContainers(
  host: Host,
  dir: string,
  withPostgres: boolean,
  force: boolean,
): Pick<Installed, 'files' | 'next'> {
  const { environment } = host;
  const name = composeFileName(environment);
  const ownPort = environment && new Variables(host.env, { dir, environment }).lookup('ORGLOOP_PORT');
  const port = Number(ownPort) || 4800;
  const text = composeFile({ dir, owner: statSync(dir), environment, port, withPostgres });
  const files = writeAll({ [join(dir, 'Dockerfile')]: DOCKERFILE, [join(dir, name)]: text }, force);
  copyInstallation(host, dir);
  const compose = environment === undefined ? 'docker compose' : `docker compose -f ${name}`;
  return { files, next: [`${compose} up --detach --build`, `${compose} exec orgloop orgloop apply`] };
}

function writeAll(files: Record<string, string>, force: boolean): string[] {
  const [taken] = Object.entries(files).find(([path, text]) => (readTextIfPresent(path) ?? text) !== text) ?? [];
  if (taken !== undefined && !force) {
    throw new UserError(
      'file-exists',
      `${taken} exists, with other content`,
      `Replace it with --force${taken.endsWith('.service') || taken.endsWith('.plist') ? ', or give a second project its own --name' : ''}.`,
    );
  }
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  return Object.keys(files);
}

function copyInstallation({ installDir }: Host, projectDir: string): void {
  const target = join(projectDir, IMAGE_SOURCE);
  new StateFolder(dirname(target)).create();
  rmSync(target, { recursive: true, force: true });
  for (const part of ['package.json', 'bin', 'dist', 'schemas', 'templates', 'THIRD_PARTY_NOTICES'])
    cpSync(join(installDir, part), join(target, part), { recursive: true });
}
