import { copyFile, stat, truncate } from 'node:fs/promises';
import type { Clock } from '../../base/clock';

const MOST_BYTES = 10 * 1024 * 1024;
const LOOK_EVERY_MS = 30_000;

/**
 * Moves a background daemon's output aside when it has grown large, as it does under a console logger.
 * The file is copied and emptied rather than renamed, since a process cannot reopen its own standard output.
 */
export function keepLogSmall(path: string, clock: Clock): void {
  const look = async (): Promise<void> => {
    if ((await stat(path)).size <= MOST_BYTES) return;
    // On a full disk the copy fails, and emptying the file matters all the more.
    await copyFile(path, `${path}.1`).finally(() => truncate(path));
  };
  // There is no such file when the output goes to a terminal.
  void look()
    .catch(() => {})
    .then(() => clock.after(LOOK_EVERY_MS, () => keepLogSmall(path, clock)));
}
