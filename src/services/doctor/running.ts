// The checks that go with the health findings about sources, actors and queues.
import type { DaemonStatus } from '../../control/api';
import { type HealthFinding, stallsWork } from '../../health/finding';
import type { Records } from '../../store/queries';
import { describeWait } from '../health/quiet-source';
import { type Check, checksOf, type Observations } from './check';

/** How many sources that have had no event are named. */
const QUIET_SHOWN = 5;

export async function checkRunning({ daemon, applied, findings }: Observations, records: Records): Promise<Check[]> {
  const check = checksOf('service', 'queues');
  const checks: Check[] = [];
  if (findings.some(stallsWork)) {
    checks.push(check('warning', 'Work is stuck while the daemon fails', 'See the checks of the daemon.'));
  } else if (findings.every(({ subject, severity }) => subject === 'daemon' || severity === 'note')) {
    checks.push(check('ok', 'Nothing is failing or stuck'));
  }
  return daemon && applied ? [...checks, ...(await quietSources(daemon.status, records, findings))] : checks;
}

async function quietSources(status: DaemonStatus, records: Records, findings: HealthFinding[]): Promise<Check[]> {
  const explained = new Set<string>(findings.map(({ subject }) => subject));
  const quiet = status.sources.filter(
    ({ name, events, paths }) => events === 0 && paths.length > 0 && !explained.has(`source.${name}`),
  );
  const checks: Check[] = [];
  for (const source of quiet.slice(0, 10 * QUIET_SHOWN)) {
    if ((await records.events({ source: source.name, limit: 1, brief: true })).length > 0) continue;
    const check = checksOf('service', `source.${source.name}`);
    checks.push(check('note', `No event has come. It ${describeWait(status, source)}`));
    if (checks.length === QUIET_SHOWN) break;
  }
  return checks;
}
