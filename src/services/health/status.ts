import type { DaemonStatus } from '../../control/api';
import type { Health } from '../../health/finding';
import { healthOf } from '../../health/health';
import { readStoredStatus, readThroughDaemon, type StoredStatus } from '../../health/stored';
import { findDaemon } from '../daemon/connect';
import type { Host } from '../host';
import { hasStore, withRecords } from '../state/records';

export interface StatusResult {
  now: number;
  /** Absent while it is stopped. */
  daemon?: DaemonStatus;
  /** Absent if nothing has been applied. */
  stored?: StoredStatus;
  health: Health;
}

export async function projectStatus(host: Host): Promise<StatusResult> {
  const api = await findDaemon(host);
  if (!api) {
    const now = host.clock.now();
    const stored = hasStore(host) ? await withRecords(host, (records) => readStoredStatus(records, now)) : undefined;
    return { now, stored, health: healthOf(undefined, stored) };
  }
  const daemon = await api.status();
  const stored = await readThroughDaemon(api, daemon);
  return { now: daemon.now, daemon, stored, health: healthOf(daemon, stored) };
}
