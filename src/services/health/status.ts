import { codeOf } from '../../base/errors';
import type { DaemonStatus } from '../../control/api';
import type { Backlog, EventRecord, QueueItem, Records } from '../../graph/records';
import { findDaemon } from '../daemon/connect';
import type { Host } from '../host';
import { hasStore, withRecords } from '../state/records';

export interface StoredStatus {
  serial: number;
  backlog: Backlog;
  /** The oldest held events and dead letters, for their reasons. */
  stuck: QueueItem[];
  /** Newest first. */
  recent: EventRecord[];
}

export interface StatusResult {
  now: number;
  /** Absent while it is stopped. */
  daemon?: DaemonStatus;
  /** Absent if nothing has been applied. */
  stored?: StoredStatus;
}

export async function projectStatus(host: Host): Promise<StatusResult> {
  const api = await findDaemon(host);
  if (!api)
    return { now: host.clock.now(), stored: hasStore(host) ? await withRecords(host, storedStatus) : undefined };
  const daemon = await api.status();
  return { now: daemon.now, daemon, stored: await storedOrBlamed(api, daemon) };
}

/** A daemon whose database is away still has something to say, so the failure goes into its status. */
export function storedOrBlamed(
  api: Records,
  daemon: DaemonStatus,
  recentEvents?: number,
): Promise<StoredStatus | undefined> {
  return storedStatus(api, recentEvents).catch((error: Error) => {
    if (codeOf(error)?.startsWith('daemon-')) throw error;
    daemon.storeError ??= error.message;
    return undefined;
  });
}

async function storedStatus(records: Records, recentEvents = 5): Promise<StoredStatus> {
  const [backlog, recent, [latest]] = await Promise.all([
    records.backlog(),
    records.events({ limit: recentEvents, brief: true }),
    records.history({ limit: 1 }),
  ]);
  const states = (['held', 'dead'] as const).filter((state) => backlog.routes.some((route) => route[state] > 0));
  const stuck = await Promise.all(states.map((state) => records.queue({ states: [state], limit: 50 })));
  return { serial: latest?.serial ?? 0, backlog, stuck: stuck.flat(), recent };
}
