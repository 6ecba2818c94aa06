import type { StopResult } from '../services/stop';
import type { View } from './view';

const text = ({ stopped, pid, forced }: StopResult): string =>
  stopped ? `${forced ? 'Killed' : 'Stopped'} the daemon (pid ${pid}).` : 'The daemon is not running.';

export const stopView: View<StopResult & { all: boolean }> = {
  text,
  json: ({ stopped, pid, project, all }) => ({ stopped, pid, all, module: project, daemonStopped: stopped }),
};

export const shutdownView: View<StopResult> = {
  text,
  json: ({ stopped, pid, forced }) => ({ shutdown: stopped, pid, force: forced || undefined }),
};
