import type { AuditEntry } from '../../graph/audit';
import type { Host } from '../host';
import { withRecords } from './records';

export interface AuditList {
  /** Newest first. */
  entries: AuditEntry[];
  /** There are earlier ones. */
  more: boolean;
}

const DEFAULT_LIMIT = 50;
/** For a question about a span of time, whose answer should be whole. */
const LIMIT_WITH_SINCE = 100_000;

export async function listAuditEntries(host: Host, sinceMs?: number, asked?: number): Promise<AuditList> {
  const since = sinceMs === undefined ? undefined : host.clock.now() - sinceMs;
  const limit = asked ?? (since === undefined ? DEFAULT_LIMIT : LIMIT_WITH_SINCE);
  const entries = await withRecords(host, (records) => records.audit({ since, limit: limit + 1 }));
  return { entries: entries.slice(0, limit), more: entries.length > limit };
}
