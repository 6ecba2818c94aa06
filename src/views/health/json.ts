// The parts that `status --json` and `top --json` share.
import type { Health } from '../../health/finding';
import type { StoredStatus } from '../../health/stored';
import { eventJson } from '../events/json';
import { worded } from '../reasons';
import { runJson } from '../runs/figures';
import { findingJson } from './findings';

export function healthJson({ level, findings }: Health, now: number): object {
  return { health: level, findings: findings.map((finding) => findingJson(finding, now)) };
}

export function storedJson(stored: StoredStatus): object {
  const routes = stored.backlog.routes.map(({ wait, ...counts }) => worded({ ...counts, reason: wait }));
  return {
    ...stored,
    backlog: { ...stored.backlog, routes },
    stuck: stored.stuck.map(worded),
    runs: stored.runs.map(runJson),
    recent: stored.recent.map(eventJson),
  };
}
