import { basename } from 'node:path';
import { sleep } from '../../base/clock';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { Variables } from '../../control/environment';
import type { Records } from '../../graph/records';
import { findDaemon, remoteEndpoint } from '../daemon/connect';
import type { Host } from '../host';
import { errorsIn, examineHere, type LocalCompilation } from '../project/compile';
import { findPlace, findProject } from '../project/place';
import { hasStore, withRecords } from '../state/records';
import { type Check, checksOf, type Examination, type Patient } from './check';
import { checkDaemon, checkNode, checkPort, checkStateFolder } from './machine';
import { checkPlugins } from './probes';
import { checkAgentHooks, checkConfig, checkDrift, checkVariables } from './project';
import { checkRecorded } from './recorded';
import { checkRunning } from './running';

export interface Diagnosis {
  status: 'ok' | 'degraded' | 'error';
  project: string;
  sections: { title: string; checks: Check[] }[];
}

export interface Progress {
  title: string;
  state: 'running' | 'ok' | 'warning' | 'error';
}

const LIMIT_MS = { daemon: 15_000, examination: 30_000 };

const fromRecords =
  (check: (patient: Patient, records: Records) => Promise<Check[]>): Examination['run'] =>
  (patient) => {
    if (patient.daemon) return check(patient, patient.daemon.api);
    return !patient.silence && hasStore(patient.host)
      ? withRecords(patient.host, (records) => check(patient, records))
      : [];
  };

const EXAMINATIONS: Examination[] = [
  { title: 'Project', run: async (patient) => [...checkConfig(patient), ...(await checkDrift(patient))] },
  {
    title: 'Machine',
    run: async (patient) => [...checkNode(), ...checkStateFolder(patient), ...(await checkPort(patient))],
  },
  { title: 'Daemon', run: checkDaemon },
  { title: 'Variables', run: checkVariables },
  { title: 'Services and programs', run: checkPlugins },
  { title: 'Agent hooks', run: checkAgentHooks },
  { title: 'Sources, actors and queues', run: fromRecords(checkRunning) },
  { title: 'Recorded events', run: fromRecords(checkRecorded) },
];

export async function diagnose(
  host: Host,
  offline: boolean,
  report?: (progress: Progress[]) => void,
): Promise<Diagnosis> {
  const progress = EXAMINATIONS.map(({ title }): Progress => ({ title, state: 'running' }));
  report?.([...progress]);
  const patient = await admit(host, offline);
  const sections = await Promise.all(
    EXAMINATIONS.map(async ({ title, run }, index) => {
      const failed = (error: unknown): Check[] => [
        checksOf('service', title)('error', messageOf(error), (error as UserError).help),
      ];
      const checks = await within(host, LIMIT_MS.examination, async () => run(patient)).catch(failed);
      const status = statusOf(checks);
      progress[index] = { title, state: status === 'degraded' ? 'warning' : status };
      report?.([...progress]);
      return { title, checks };
    }),
  );
  const { compilation, daemon, place } = patient;
  const project = compilation?.graph.settings.name ?? daemon?.status.project ?? basename(place.dir);
  return {
    status: statusOf(sections.flatMap(({ checks }) => checks)),
    project,
    sections: sections.filter(({ checks }) => checks.length > 0),
  };
}

/** What `start` checks first: only what would make the daemon useless, and nothing that needs the network. */
export async function refuseUnfitStart(host: Host, sound: LocalCompilation): Promise<void> {
  const patient = {
    host,
    place: sound.place,
    variables: new Variables(host.env, sound.place.dir),
    offline: true,
    sound,
  };
  const errors = [...checkNode(), ...checkStateFolder(patient), ...(await checkPlugins(patient))].filter(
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

async function admit(host: Host, offline: boolean): Promise<Patient> {
  const found = findPlace(host);
  // A daemon can be examined with no checkout, but there must be one or the other.
  const place = found.manifest || remoteEndpoint(host) || found.state.readDaemon() ? found : findProject(host);
  const compilation = place.manifest ? await examineHere(host) : undefined;
  const sound = compilation && errorsIn(compilation) === 0 ? compilation : undefined;
  const patient: Patient = { host, place, variables: new Variables(host.env, place.dir), offline, compilation, sound };
  try {
    await within(host, LIMIT_MS.daemon, async () => {
      const api = await findDaemon(host);
      const [status, applied] = await Promise.all([api?.status(), api?.state()]);
      Object.assign(patient, { daemon: api && { api, status }, applied: applied?.serial ? applied : undefined });
    });
  } catch (error) {
    patient.silence = messageOf(error);
    patient.storeFails = codeOf(error) === 'unavailable';
    // Checks that compare the project with the daemon would only wait for it in turn.
    patient.sound = undefined;
  }
  try {
    if (!patient.daemon && !patient.silence) patient.applied = place.state.readState();
  } catch {
    // The check of the state folder reports this.
  }
  return patient;
}

async function within<T>({ clock }: Host, ms: number, work: () => Promise<T>): Promise<T> {
  const finished = new AbortController();
  const timedOut = sleep(clock, ms, finished.signal).then(() =>
    Promise.reject(new Error(`no result in ${ms / 1000}s`)),
  );
  return Promise.race([work(), timedOut]).finally(() => finished.abort());
}

function statusOf(checks: readonly Check[]): Diagnosis['status'] {
  if (checks.some(({ status }) => status === 'error')) return 'error';
  return checks.some(({ status }) => status !== 'ok') ? 'degraded' : 'ok';
}
