import { unwatchFile, watchFile } from 'node:fs';
import type { Cancel } from '../base/clock';
import type { Runtime } from './runtime';

const LOOK_EVERY_MS = 500;

/**
 * Calls `stop` if the state folder is deleted or moved, as by `git clean`. No command could reach the daemon any more,
 * and it would keep its port from the next one.
 */
export function watchStateFolder({ folder, daemonLog }: Runtime, stop: () => void): Cancel {
  const lock = folder.path('daemon.lock');
  const onChange = (now: { ino: number }, before: { ino: number }): void => {
    if (now.ino !== 0 && now.ino === before.ino) return;
    daemonLog.report('system.error', 'The daemon stops', `${folder.dir} was deleted or moved`);
    stop();
  };
  watchFile(lock, { interval: LOOK_EVERY_MS, persistent: false }, onChange);
  return () => unwatchFile(lock, onChange);
}
