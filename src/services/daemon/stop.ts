import { sleep } from '../../base/clock';
import { noEnvironmentYet } from '../../base/environments';
import { UserError } from '../../base/errors';
import type { StateFolder } from '../../control/state-folder';
import type { Host } from '../host';
import { findPlace } from '../project/place';
import { findDaemon, remoteEndpoint } from './connect';
import { type StopProgress, waitForRuns } from './stop-progress';

export interface StopResult {
  stopped: boolean;
  pid?: number;
  project?: string;
  forced: boolean;
}

export interface StopOptions {
  /** Kills the daemon, which loses nothing either. */
  force?: boolean;
  /** Ends the runs that are under way, which the next daemon starts again. */
  now?: boolean;
  /** When it aborts, the runs that are still waited for are ended. */
  interrupted?: AbortSignal;
  onProgress(progress: StopProgress): unknown;
}

const TIMEOUT_MS = 40_000;
const LOOK_EVERY_MS = 20;

/** Returns once the daemon has let go of its state folder. */
export async function stopDaemon(
  host: Host,
  { force, now, interrupted, onProgress }: StopOptions,
): Promise<StopResult> {
  const isRemote = remoteEndpoint(host) !== undefined;
  if (force && !isRemote) return kill(host, findPlace(host).state);
  const daemon = await findDaemon(host);
  if (!daemon) return nothingToStop(findPlace(host).state, false);
  const { pid, project } = await daemon.status();
  await daemon.stop({ now: now || force });
  // The daemon may have stopped by itself just then.
  interrupted?.addEventListener('abort', () => void daemon.stop({ now: true }).catch(() => {}));
  await waitForRuns(host, daemon, now || force ? () => {} : onProgress);
  if (!isRemote) {
    const { state } = findPlace(host);
    await waitUntil(host, async () => state.readDaemon()?.pid !== pid || !isRunning(pid));
  }
  return { stopped: true, pid, project, forced: false };
}

async function kill(host: Host, state: StateFolder): Promise<StopResult> {
  // After a crash the record's process id may belong to any program. Only the lock shows that it is still ours.
  const pid = state.readDaemon() && (await isLocked(state)) ? state.readDaemon()?.pid : undefined;
  if (pid === undefined) return nothingToStop(state, true);
  const hasNoEnvironment = state.dir === state.root && state.readEnvironment() === undefined;
  if (host.environment !== undefined && hasNoEnvironment) throw noEnvironmentYet(host.environment);
  // A supervisor restarts its daemon only if it finds the record that a crash leaves behind.
  state.removeDaemon();
  process.kill(pid, 'SIGKILL');
  await waitUntil(host, async () => !(await isLocked(state)));
  return { stopped: true, pid, forced: true };
}

/** A supervisor may be about to restart a daemon that has just crashed. Without the record, it ends instead. */
async function nothingToStop(state: StateFolder, forced: boolean): Promise<StopResult> {
  if (state.readDaemon() && !(await isLocked(state))) state.removeDaemon();
  return { stopped: false, forced };
}

export async function isLocked(state: StateFolder): Promise<boolean> {
  const { lockFile } = await import('../../store/lock-file');
  const unlock = lockFile(state.path('daemon.lock'));
  unlock?.();
  return unlock === undefined;
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function waitUntil({ clock }: Host, isGone: () => Promise<boolean>): Promise<void> {
  const deadline = clock.now() + TIMEOUT_MS;
  while (!(await isGone())) {
    if (clock.now() > deadline) {
      throw new UserError(
        'still-running',
        'The daemon has not stopped yet',
        '"orgloop stop --force" kills it, and loses no event.',
      );
    }
    await sleep(clock, LOOK_EVERY_MS);
  }
}
