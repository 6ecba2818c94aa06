import { basename } from 'node:path';
import { sleep } from '../../base/clock';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { Variables } from '../../control/environment';
import type { HealthFinding, HealthLevel } from '../../health/finding';
import { healthOf } from '../../health/health';
import { readStoredStatus, readThroughDaemon } from '../../health/stored';
import type { Records } from '../../store/queries';
import { findDaemon, remoteEndpoint } from '../daemon/connect';
import type { Host } from '../host';
import { errorsIn, examineHere, type LocalCompilation, withPoliciesChecked } from '../project/compile';
import { findPlace, findProject } from '../project/place';
import { hasStore, withRecords } from '../state/records';
import { checkAgentHooks } from './agent-hooks';
import { type Check, type CheckGroup, checksOf, type Observations } from './check';
import { checkDaemon, checkNode, checkPort, checkStateFolder } from './machine';
import { checkPlugins } from './probes';
import { checkConfig, checkDrift, checkVariables } from './project';
import { checkRecorded } from './recorded';
import { checkRunning } from './running';

export interface Diagnosis {
  status: HealthLevel;
  project: string;
  now: number;
  sections: Section[];
}

export interface Section {
  title: string;
  findings: HealthFinding[];
  checks: Check[];
}

export interface Progress {
  title: string;
  state: 'running' | 'ok' | 'warning' | 'error';
}

const LIMIT_MS = { daemon: 15_000, group: 30_000 };

const fromRecords =
  (check: (observed: Observations, records: Records) => Promise<Check[]>): CheckGroup['run'] =>
  (observed) => {
    if (observed.daemon) return check(observed, observed.daemon.api);
    return !observed.unreachable && hasStore(observed.host)
      ? withRecords(observed.host, (records) => check(observed, records))
      : [];
  };

const GROUPS: CheckGroup[] = [
  { title: 'Project', run: async (observed) => [...checkConfig(observed), ...(await checkDrift(observed))] },
  {
    title: 'Machine',
    run: async (observed) => [...checkNode(), ...checkStateFolder(observed), ...(await checkPort(observed))],
  },
  { title: 'Daemon', run: checkDaemon, shows: ({ subject }) => subject === 'daemon' },
  { title: 'Variables', run: checkVariables },
  { title: 'Services and programs', run: checkPlugins },
  { title: 'Agent hooks', run: checkAgentHooks },
  { title: 'Sources, actors and queues', run: fromRecords(checkRunning), shows: ({ subject }) => subject !== 'daemon' },
  { title: 'Recorded events', run: fromRecords(checkRecorded) },
];

export async function diagnose(
  host: Host,
  offline: boolean,
  report?: (progress: Progress[]) => void,
): Promise<Diagnosis> {
  const progress = GROUPS.map(({ title }): Progress => ({ title, state: 'running' }));
  report?.([...progress]);
  const observed = await observe(host, offline);
  const sections = await Promise.all(
    GROUPS.map(async ({ title, run, shows }, index): Promise<Section> => {
      const failed = (error: unknown): Check[] => [
        checksOf('service', title)('error', messageOf(error), (error as UserError).help),
      ];
      const checks = await within(host, LIMIT_MS.group, async () => run(observed)).catch(failed);
      const section = { title, findings: shows ? observed.findings.filter(shows) : [], checks };
      const status = statusOf([section]);
      progress[index] = { title, state: status === 'degraded' ? 'warning' : status };
      report?.([...progress]);
      return section;
    }),
  );
  const { compilation, daemon, place } = observed;
  const project = compilation?.graph.settings.name ?? daemon?.status.project ?? basename(place.dir);
  return {
    status: statusOf(sections),
    project,
    now: daemon?.status.now ?? host.clock.now(),
    sections: sections.filter(({ findings, checks }) => findings.length + checks.length > 0),
  };
}

/** What `start` checks first: only what would make the daemon useless, and nothing that needs the network. */
export async function checkBeforeStart(host: Host, valid: LocalCompilation): Promise<void> {
  const observed = {
    host,
    place: valid.place,
    variables: new Variables(host.env, valid.place),
    offline: true,
    valid,
    findings: [],
  };
  const errors = [...checkNode(), ...checkStateFolder(observed), ...(await checkPlugins(observed))].filter(
    ({ status }) => status === 'error',
  );
  if (errors.length === 0) return;
  const lines = errors.map(({ name, detail, fix }) => `  ${name}: ${detail}${fix ? `. ${fix}` : ''}`);
  throw new UserError(
    'unfit',
    ['The project would not work here:', ...lines].join('\n'),
    'Start with --force to run it all the same.',
  );
}

async function observe(host: Host, offline: boolean): Promise<Observations> {
  const found = findPlace(host);
  // A daemon can be examined with no checkout, but there must be one or the other.
  const place = found.manifest || remoteEndpoint(host) || found.state.readDaemon() ? found : findProject(host);
  const compilation = place.manifest ? await withPoliciesChecked(host, await examineHere(host)) : undefined;
  const valid = compilation && errorsIn(compilation) === 0 ? compilation : undefined;
  const observed: Observations = {
    host,
    place,
    variables: new Variables(host.env, place),
    offline,
    compilation,
    valid,
    findings: [],
  };
  try {
    await within(host, LIMIT_MS.daemon, async () => {
      const api = await findDaemon(host);
      if (!api) return;
      const [status, applied] = await Promise.all([api.status(), api.state()]);
      const { findings } = healthOf(status, await readThroughDaemon(api, status));
      Object.assign(observed, { daemon: { api, status }, applied: applied.serial ? applied : undefined, findings });
    });
  } catch (error) {
    observed.unreachable = messageOf(error);
    observed.storeFails = codeOf(error) === 'unavailable';
    observed.isOtherRelease = codeOf(error) === 'unknown-method';
    // The checks that compare the project with the daemon are skipped, since each would wait for it again.
    observed.valid = undefined;
  }
  if (observed.daemon || observed.unreachable) return observed;
  try {
    observed.applied = place.state.readState();
    if (hasStore(host))
      observed.findings = healthOf(
        undefined,
        await withRecords(host, (records) => readStoredStatus(records, host.clock.now())),
      ).findings;
  } catch {
    // The checks of the state folder and of the queues meet the same error, and report it.
  }
  return observed;
}

async function within<T>({ clock }: Host, ms: number, work: () => Promise<T>): Promise<T> {
  const finished = new AbortController();
  const timedOut = sleep(clock, ms, finished.signal).then(() =>
    Promise.reject(new Error(`no result in ${ms / 1000}s`)),
  );
  return Promise.race([work(), timedOut]).finally(() => finished.abort());
}

function statusOf(sections: readonly Section[]): HealthLevel {
  const severities = sections.flatMap(({ findings, checks }) => [
    ...findings.map(({ severity }) => severity),
    ...checks.map(({ status }) => status),
  ]);
  if (severities.includes('error')) return 'error';
  return severities.includes('warning') || severities.includes('missing') ? 'degraded' : 'ok';
}
