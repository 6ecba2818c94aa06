import { UserError } from '../../base/errors';
import type { AppliedState } from '../../control/api';
import { Variables } from '../../control/environment';
import type { Wait } from '../../graph/reason';
import { MOST_RUNNING } from '../../graph/run';
import { type StoreLocation, storeExists } from '../../store/location';
import type { Records } from '../../store/queries';
import { findDaemon } from '../daemon/connect';
import type { Host } from '../host';
import { findEnvironment } from '../project/environments';
import { findPlace } from '../project/place';

const STOPPED: Wait = { code: 'daemon_stopped' };

export function storeLocation(host: Host): StoreLocation {
  const place = findEnvironment(host);
  return { path: place.state.database, url: new Variables(host.env, place).lookup('ORGLOOP_STORE') || undefined };
}

/** Whether anything has been stored that `withRecords` could read while the daemon is stopped. */
export function hasStore(host: Host): boolean {
  return storeExists(storeLocation(host));
}

/** The revision that a stopped daemon left. `state.json` is only a copy, so the database has the last word. */
export async function storedState(host: Host): Promise<AppliedState | undefined> {
  if (!hasStore(host)) return findPlace(host).state.readState();
  const { revisions, database } = await (await import('../../store/store')).openStore(storeLocation(host), host.clock);
  try {
    const { serial, graph, variables } = await revisions.latest();
    if (serial === 0) return undefined;
    const { lineage } = await revisions.identity();
    return { format_version: 1, lineage, serial, environment: graph.settings.environment, variables, graph };
  } finally {
    await database.close();
  }
}

/** The running daemon, or else the database that it left. */
export async function openRecords(host: Host): Promise<{ records: Records; close(): Promise<void> }> {
  const daemon = await findDaemon(host);
  if (daemon) return { records: daemon, close: async () => {} };
  if (!hasStore(host))
    throw new UserError('nothing-applied', 'Nothing has been applied here yet', 'Run "orgloop apply" first.');
  const { openStore } = await import('../../store/store');
  const { records, runs, database } = await openStore(storeLocation(host), host.clock);
  const queue: Records['queue'] = async (query) =>
    (await records.queue(query)).map((item) => (item.state === 'queued' ? { ...item, wait: STOPPED } : item));
  // No other daemon can use a SQLite file, so a run that has not ended there is lost.
  if (!database.peers) await runs.markLost(await records.runs({ running: true, limit: MOST_RUNNING }));
  return { records: { ...records, queue }, close: () => database.close() };
}

export async function withRecords<T>(host: Host, use: (records: Records) => Promise<T>): Promise<T> {
  const { records, close } = await openRecords(host);
  try {
    return await use(records);
  } finally {
    await close();
  }
}
