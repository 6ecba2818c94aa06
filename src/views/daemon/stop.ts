import { counted } from '../../base/text';
import type { StopResult } from '../../services/daemon/stop';
import type { StopProgress } from '../../services/daemon/stop-progress';
import { type Block, remark } from '../layout/blocks';
import { table } from '../layout/table';
import type { Style, View } from '../layout/view';
import { runningRow } from '../runs/figures';

const RUNS_SHOWN = 10;
const WHILE_WAITING =
  'No wake starts meanwhile, and events are still stored.\nA second Ctrl-C, or "orgloop stop --now", ends the runs.';

export const ONE_MORE_INTERRUPT = 'Press Ctrl-C again to end the runs. They will start again with the daemon.';

export function stopProgressText({ runs, now, isFirst }: StopProgress, style: Style): string {
  const rows = runs.slice(0, RUNS_SHOWN).map((run) => runningRow(run, now, style));
  const lines = [`Waiting for ${counted(runs.length, 'run')} to end:`, ...table(rows, '  ')];
  return (isFirst ? [...lines, style.dim(WHILE_WAITING)] : lines).join('\n');
}

const report = ({ stopped, pid, forced }: StopResult): Block[] => [
  stopped
    ? remark('success', `${forced ? 'Killed' : 'Stopped'} the daemon (pid ${pid}).`)
    : remark('info', 'The daemon is not running.'),
];

export const stopView: View<StopResult & { all: boolean }> = {
  report,
  json: ({ stopped, pid, project, all }) => ({ stopped, pid, all, module: project, daemonStopped: stopped }),
};

export const shutdownView: View<StopResult> = {
  report,
  json: ({ stopped, pid, forced }) => ({ shutdown: stopped, pid, force: forced || undefined }),
};
