// Findings about the daemons themselves.
import type { DaemonStatus } from '../control/api';
import type { HealthFinding } from './finding';

export function daemonFindings({ nodes, serial: latest }: DaemonStatus): HealthFinding[] {
  return nodes.flatMap(({ id, serial, problem, storeError, faults = [], variables = [] }): HealthFinding[] => {
    const about = { subject: 'daemon', node: nodes.length > 1 ? id : undefined } as const;
    if (problem) return [{ ...about, severity: 'error', code: 'node_idle', problem }];
    const findings: HealthFinding[] = [];
    if (storeError) findings.push({ ...about, severity: 'error', code: 'store_fails', error: storeError });
    for (const fault of faults) {
      findings.push({ ...about, severity: fault.stalls ? 'error' : 'warning', code: 'daemon_fault', ...fault });
    }
    for (const { name, failure } of variables) {
      if (failure) findings.push({ ...about, severity: 'warning', code: 'refresh_fails', variable: name, ...failure });
    }
    if (serial < latest) findings.push({ ...about, severity: 'warning', code: 'revision_behind', serial, latest });
    return findings;
  });
}
