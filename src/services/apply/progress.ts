// Follows an apply. It is atomic: nodes are prepared one by one, and then all go live together or none does.
import { sleep } from '../../base/clock';
import { type NodeFault, UserError } from '../../base/errors';
import type { Preparation } from '../../control/api';
import { findDaemon } from '../daemon/connect';
import type { Host } from '../host';

export type ApplyProgress =
  | ({ stage: 'preparing' } & Preparation)
  | { stage: 'live' }
  | { stage: 'refused'; faults: NodeFault[] }
  /** The daemon was lost on the way, and may or may not have finished. */
  | { stage: 'unknown' };

const LOOK_EVERY_MS = 150;

/** Reports how `applying` stands until it settles. Never rejects: its failure is for its own caller to report. */
export async function followApply(
  host: Host,
  applying: Promise<unknown>,
  report: (progress: ApplyProgress) => void,
): Promise<void> {
  const over = new AbortController();
  const look = async (): Promise<void> => {
    await sleep(host.clock, LOOK_EVERY_MS, over.signal);
    if (over.signal.aborted) return;
    // A failure is ignored here, since the apply itself reports a daemon that does not answer.
    const status = await findDaemon(host)
      .then((api) => api?.status())
      .catch(() => undefined);
    if (status?.preparing && !over.signal.aborted) report({ stage: 'preparing', ...status.preparing });
    return look();
  };
  report({ stage: 'preparing', ready: [] });
  void look();
  report(await applying.then((): ApplyProgress => ({ stage: 'live' }), failureOf).finally(() => over.abort()));
}

function failureOf(error: unknown): ApplyProgress {
  const wasAnswered = error instanceof UserError && error.code !== 'daemon-unreachable';
  return wasAnswered ? { stage: 'refused', faults: error.faults ?? [] } : { stage: 'unknown' };
}
