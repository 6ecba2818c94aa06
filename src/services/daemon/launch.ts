// Starts the daemon as another process: `orgloop start --launched`, which says over IPC when it is ready, or why not.

import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { Subprocess } from 'execa';
import { sleep } from '../../base/clock';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { execa } from '../../base/execa';
import { HEAP_OPTIONS } from '../../base/heap';
import type { ControlApi } from '../../control/api';
import { controlClient } from '../../control/client';
import { claimsOf } from '../apply/authorship';
import type { Host } from '../host';
import { findPlace } from '../project/place';
import { findDaemon } from './connect';

export interface LaunchOptions {
  resume: boolean;
  supervised: boolean;
}

export interface Launched {
  api: ControlApi;
  child: Subprocess;
  /** Its exit code, or the signal that ended it. */
  ended: Promise<number | string>;
}

type Report = { ready: true } | { ready: false; code: string; message: string; help?: string };

/** How often, and how long apart, to look for a daemon that someone else is starting or stopping. */
const OTHER_DAEMON = { looks: 40, everyMs: 250 };

/** Resolves once the new process answers. Unless `detached`, it shares this one's output and process group. */
export async function launch(host: Host, options: LaunchOptions & { detached: boolean }): Promise<Launched> {
  const { dir, state } = findPlace(host);
  const { resume, supervised, detached } = options;
  state.create();
  // execa takes any file descriptor, though its types list only the first few.
  const output = detached ? (openSync(state.daemonLog, 'a', 0o600) as 3) : 'inherit';
  const flags = ['--config', dir, ...(resume ? ['--resume'] : []), ...(supervised ? ['--supervised'] : [])];
  if (host.environment !== undefined) flags.push('--environment', host.environment);
  const args = [...HEAP_OPTIONS, join(host.installDir, 'bin/run.js'), 'start', '--launched', ...flags];
  const child = execa()(process.execPath, args, {
    cwd: dir,
    // The daemon reads `.env` itself. A value that was copied from it here would hide every later edit of that file.
    env: { ...host.env, ORGLOOP_STATE_DIR: host.env.ORGLOOP_STATE_DIR && state.root },
    stdio: ['ignore', output, output],
    ipc: true,
    serialization: 'json',
    detached,
  });
  if (output !== 'inherit') closeSync(output);
  const ended = new Promise<number | string>((resolve) =>
    child.once('exit', (code, signal) => resolve(code ?? `${signal}`)),
  );
  const report = await new Promise<Report | undefined>((resolve, reject) => {
    child
      .once('message', resolve)
      .once('disconnect', () => resolve(undefined))
      .once('error', reject);
  });
  const record = report?.ready ? state.readDaemon() : undefined;
  if (record) return { api: controlClient(record, claimsOf(host)), child, ended };
  const end = await ended;
  if (report?.ready === false) throw new UserError(report.code, report.message, report.help);
  throw new UserError('start-failed', `The daemon ended while starting (${end})`, `See ${state.daemonLog}.`);
}

/** The launched process's side: tells its launcher how `starting` went. */
export async function reportStart<Started>(starting: Promise<Started>): Promise<Started> {
  const send = (report: Report): Promise<unknown> =>
    new Promise((resolve) => (process.send ? process.send(report, undefined, undefined, resolve) : resolve(undefined)));
  try {
    const started = await starting;
    await send({ ready: true });
    return started;
  } catch (error) {
    const help = error instanceof UserError ? error.help : undefined;
    await send({ ready: false, code: codeOf(error) ?? 'start-failed', message: messageOf(error), help });
    if (process.connected) process.disconnect();
    throw error;
  }
}

/** Hands `work` a new background daemon, which stays only if it then serves a revision or was told to resume. */
export async function inBackground<Result>(
  host: Host,
  options: LaunchOptions,
  work: (api: ControlApi) => Promise<Result>,
): Promise<Result> {
  const { api, child, ended } = await launch(host, { ...options, detached: true });
  try {
    return await work(api);
  } finally {
    const stays = options.resume || (await isLive(api));
    // The daemon makes the same decision when the channel closes, so that it also holds if this process is killed.
    if (child.connected) child.disconnect();
    if (stays) child.unref();
    else await ended;
  }
}

/** Hands `work` the running daemon, or else one that is started for it. */
export async function withDaemon<Result>(
  host: Host,
  work: (api: ControlApi, started: boolean) => Promise<Result>,
  supervised = false,
): Promise<Result> {
  for (let look = 1; ; look++) {
    const running = await findDaemon(host);
    if (running) return work(running, false);
    try {
      return await inBackground(host, { resume: false, supervised }, (api) => work(api, true));
    } catch (error) {
      if (codeOf(error) !== 'already-running' || look === OTHER_DAEMON.looks) throw error;
      await sleep(host.clock, OTHER_DAEMON.everyMs);
    }
  }
}

/** A daemon that does not answer is not live. */
export function isLive(api: ControlApi): Promise<boolean> {
  return api.status().then(
    ({ hookUrl }) => hookUrl !== undefined,
    () => false,
  );
}
