import type { StopResult } from '../../services/daemon/stop';
import { type Block, remark } from '../layout/blocks';
import type { View } from '../layout/view';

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
