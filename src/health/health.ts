import type { DaemonStatus } from '../control/api';
import { actorFindings, spendFindings } from './actors';
import { daemonFindings } from './daemon';
import { type Health, type HealthFinding, type HealthLevel, stallsWork } from './finding';
import { queueFindings, slowQueues } from './queues';
import { sourceFindings } from './sources';
import { stepFindings } from './steps';
import type { StoredStatus } from './stored';

const RANKS = { error: 0, warning: 1, note: 2 };

/** The one judgement of a project's health. Without `daemon` it is stopped; without `stored` its store is unreadable. */
export function healthOf(daemon: DaemonStatus | undefined, stored: StoredStatus | undefined): Health {
  const findings = [
    ...(daemon
      ? [
          ...daemonFindings(daemon),
          ...sourceFindings(daemon),
          ...stepFindings(daemon),
          ...actorFindings(daemon),
          ...spendFindings(daemon),
        ]
      : []),
    ...(stored ? queueFindings(stored) : []),
  ];
  // Slow queues are not reported while the daemon is stopped or stalled, since that one cause explains them all.
  if (daemon && stored && !findings.some(stallsWork)) findings.push(...slowQueues(stored, findings, daemon.now));
  findings.sort((a, b) => RANKS[a.severity] - RANKS[b.severity]);
  return { level: levelOf(findings), findings };
}

function levelOf(findings: readonly HealthFinding[]): HealthLevel {
  if (findings.some(({ severity }) => severity === 'error')) return 'error';
  return findings.some(({ severity }) => severity === 'warning') ? 'degraded' : 'ok';
}
