import { codeOf } from '../../base/errors';
import type { ControlApi } from '../../control/api';
import { Variables } from '../../control/environment';
import { type Applied, applyCompiled } from '../apply/apply';
import type { Host, LocalDaemon } from '../host';
import { compileToApply } from '../project/compile';
import { findEnvironment } from '../project/environments';
import { findPlace } from '../project/place';
import { findDaemon } from './connect';
import { inBackground, isLive, type LaunchOptions, reportStart, withDaemon } from './launch';
import { keepLogSmall } from './log-file';
import { type StopProgress, waitForRuns } from './stop-progress';
import { supervise } from './supervisor';

export interface StartOptions extends LaunchOptions {
  background: boolean;
  /** Skip doctor's checks. */
  force: boolean;
  /** Hears of a supervised daemon's crashes. */
  tell(news: string): void;
  /** Hears which runs the daemon waits for, once a signal has told it to stop. */
  onStopProgress(progress: StopProgress): unknown;
}

export interface Started {
  /** `existing` when a daemon was up already, and the project was applied to it. */
  mode: 'foreground' | 'background' | 'existing';
  pid: number;
  serial: number;
  hookUrl?: string;
  /** Absent with `resume`. */
  applied?: Applied;
}

/** In the foreground, `stopped` settles when the daemon has stopped. */
export async function startProject(
  given: Host,
  options: StartOptions,
): Promise<{ started: Started; stopped?: Promise<void> }> {
  const host = options.resume ? hostToResume(given) : given;
  const compilation = options.resume ? undefined : await compileToApply(host);
  if (compilation && !options.force && !(await findDaemon(host))) {
    await (await import('../doctor/doctor')).checkBeforeStart(host, compilation);
  }
  const bringUp = async (api: ControlApi, mode: Started['mode']): Promise<Started> => {
    const applied = compilation && (await applyCompiled(host, compilation, { api, started: mode !== 'existing' }));
    const { pid, serial, hookUrl } = await api.status();
    return { mode, pid, serial, hookUrl, applied };
  };

  if (options.background) {
    const started = options.resume
      ? inBackground(host, options, (api) => bringUp(api, 'background'))
      : withDaemon(host, (api, isNew) => bringUp(api, isNew ? 'background' : 'existing'), options.supervised);
    return { started: await started };
  }
  const running = compilation && (await findDaemon(host));
  if (running) return { started: await bringUp(running, 'existing') };

  const { api, stopped, stop } = await runHere(host, options);
  try {
    return { started: await bringUp(api, 'foreground'), stopped };
  } catch (error) {
    stop({ now: true });
    await stopped;
    throw error;
  }
}

/** A service that was installed before the project had environments names none, and must still start. */
function hostToResume(host: Host): Host {
  const { state } = findPlace(host);
  if (host.environment === undefined && state.isInUse) return { ...host, stateDir: state.dir };
  findEnvironment(host);
  return host;
}

/** What a process that `launch` started does. It reads no YAML, since the command that launched it does the apply. */
export async function serveLaunched(host: Host, options: Omit<StartOptions, 'background'>): Promise<void> {
  const abandoned = new Promise((resolve) => process.once('disconnect', resolve));
  const { api, stopped, stop } = await reportStart(runHere(host, options));
  keepLogSmall(findPlace(host).state.daemonLog, host.clock);
  if (!options.resume) void abandoned.then(async () => (await isLive(api)) || stop({ now: true }));
  await stopped;
}

async function runHere(host: Host, options: Omit<StartOptions, 'background'>): Promise<LocalDaemon> {
  const daemon = options.supervised
    ? await supervise(host, options.resume, options.tell)
    : await inProcess(host, options);
  process.on('SIGTERM', () => daemon.stop({ now: false }));
  // A third Ctrl-C finds no handler, and ends the process at once. What was under way is tried again later.
  process.once('SIGINT', () => {
    daemon.stop({ now: false });
    process.once('SIGINT', () => daemon.stop({ now: true }));
  });
  return daemon;
}

async function inProcess(
  host: Host,
  { resume, onStopProgress }: Omit<StartOptions, 'background'>,
): Promise<LocalDaemon> {
  const place = findPlace(host);
  const { dir, state, environment } = place;
  const run = (resume: boolean): Promise<LocalDaemon> =>
    host.runDaemon({ projectDir: dir, stateDir: state.dir, stateRoot: state.root, environment, resume });
  let daemon = await run(resume).catch((error: unknown) => {
    // A machine with no checkout gets its first revision from another one, so there it waits for that.
    const takesRemoteApplies = new Variables(host.env, place).lookup('ORGLOOP_CONTROL_ADDR');
    if (codeOf(error) === 'nothing-applied' && takesRemoteApplies) return run(false);
    throw error;
  });
  let isStopping = false;
  const stop: LocalDaemon['stop'] = (request) => {
    daemon.stop(request);
    // A daemon that closes its store meanwhile has nothing more to report.
    if (!isStopping && !request.now) waitForRuns(host, daemon.api, onStopProgress).catch(() => {});
    isStopping = true;
  };
  // `state restore` stages a backup and stops the daemon, which then carries on from that backup.
  const serve = async (): Promise<void> => {
    await daemon.stopped;
    const { StagedBackup } = await import('../../store/staged-backup');
    if (isStopping || !new StagedBackup(state.database).exists) return;
    daemon = await run(true);
    if (isStopping) stop({ now: true });
    return serve();
  };
  return { api: daemon.api, stopped: serve(), stop };
}
