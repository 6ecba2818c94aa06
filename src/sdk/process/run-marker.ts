// How the `orgloop hook` of an agent that `exec` started knows to stay silent: `exec` reports that run's end itself.
import { readTextIfPresent } from '../../base/files';

/** Names the file that holds the marker. */
export const RUN_VARIABLE = 'ORGLOOP_RUN';

export interface RunMarker {
  projectDir: string;
  /** By the machine's clock. */
  endedAt?: number;
}

/** Codex's `notify` and Claude Code's `async` hooks are not waited for, so they may come up just after the exit. */
const STRAGGLER_MS = 1000;

/** The project whose run this process is part of. One that begins well after the run is a session left behind. */
export function projectRunning(file: string | undefined): string | undefined {
  const text = file && readTextIfPresent(file);
  if (!text) return undefined;
  const { projectDir, endedAt = Number.POSITIVE_INFINITY }: RunMarker = JSON.parse(text);
  return performance.timeOrigin < endedAt + STRAGGLER_MS ? projectDir : undefined;
}
