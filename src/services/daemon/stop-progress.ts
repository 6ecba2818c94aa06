import { sleep } from '../../base/clock';
import { UserError } from '../../base/errors';
import type { ControlApi } from '../../control/api';
import { MOST_RUNNING, type RunRecord } from '../../graph/run';
import type { Host } from '../host';

/** The runs that a stopping daemon waits for. */
export interface StopProgress {
  runs: RunRecord[];
  now: number;
  isFirst: boolean;
}

const LOOK_EVERY_MS = 200;
/** While the same runs go on, they are reported again this often. */
const REPORT_EVERY_MS = 60_000;

/** Resolves once a daemon that has been told to stop has no run left, or no longer answers. */
export async function waitForRuns(
  { clock }: Host,
  daemon: ControlApi,
  onProgress: (progress: StopProgress) => unknown,
): Promise<void> {
  let reported: { count: number; at: number } | undefined;
  try {
    for (;;) {
      const { stopping, now } = await daemon.status();
      if (!stopping?.runs.length) return;
      // A database that is away does not keep the runs from going on.
      const stored = await daemon.runs({ running: true, limit: MOST_RUNNING }).catch(() => []);
      const runs = stored.filter(({ id }) => stopping.runs.includes(id)).reverse();
      const isNews = runs.length !== reported?.count || now - reported.at >= REPORT_EVERY_MS;
      if (runs.length > 0 && isNews) {
        await onProgress({ runs, now, isFirst: !reported });
        reported = { count: runs.length, at: now };
      }
      await sleep(clock, LOOK_EVERY_MS);
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}
