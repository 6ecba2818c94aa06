// How the `orgloop hook` of an agent that `exec` started knows to stay silent: `exec` reports that run's end itself.
import { existsSync } from 'node:fs';
import { readTextIfPresent } from '../../base/files';

/** Names the file that holds the marker. */
export const RUN_VARIABLE = 'ORGLOOP_RUN';

export interface RunMarker {
  projectDir: string;
  /** By the machine's clock. */
  endedAt?: number;
}

/** Codex's `notify` and Claude Code's `async` hooks are not waited for, so they may start just after the exit. */
const LATE_HOOK_MS = 1000;

/** The project whose run this process is part of. A process that starts well after the run has ended is not part of it. */
export function projectRunning(file: string | undefined): string | undefined {
  // A preset's sandbox may deny the state folder, in which the marker lies.
  const text = file && existsSync(file) && readTextIfPresent(file);
  if (!text) return undefined;
  const { projectDir, endedAt = Number.POSITIVE_INFINITY }: RunMarker = JSON.parse(text);
  return performance.timeOrigin < endedAt + LATE_HOOK_MS ? projectDir : undefined;
}
