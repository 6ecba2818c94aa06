// Reads what the store has to say about a project's health.
import { codeOf } from '../base/errors';
import type { DaemonStatus } from '../control/api';
import type { Backlog, EventRecord, QueueItem } from '../graph/records';
import type { Records } from '../store/queries';

export interface StoredStatus {
  serial: number;
  backlog: Backlog;
  /** The oldest held events and dead letters, for their reasons. */
  stuck: QueueItem[];
  /** Newest first. */
  recent: EventRecord[];
}

/** Of each state, and again of the routes that those leave out. */
const MOST_STUCK = 50;

export async function readStoredStatus(records: Records, recentEvents = 5): Promise<StoredStatus> {
  const [backlog, recent, [latest]] = await Promise.all([
    records.backlog(),
    records.events({ limit: recentEvents, brief: true }),
    records.history({ limit: 1 }),
  ]);
  const stuck = await Promise.all([oldestIn('held', records, backlog), oldestIn('dead', records, backlog)]);
  return { serial: latest?.serial ?? 0, backlog, stuck: stuck.flat(), recent };
}

/** A daemon whose database is away still has something to say, so the failure goes into its status. */
export async function readThroughDaemon(
  api: Records,
  daemon: DaemonStatus,
  recentEvents?: number,
): Promise<StoredStatus | undefined> {
  try {
    return await readStoredStatus(api, recentEvents);
  } catch (error) {
    if (codeOf(error)?.startsWith('daemon-')) throw error;
    daemon.storeError ??= (error as Error).message;
    for (const node of daemon.nodes) if (node.id === daemon.id) node.storeError = daemon.storeError;
    return undefined;
  }
}

async function oldestIn(state: 'held' | 'dead', records: Records, backlog: Backlog): Promise<QueueItem[]> {
  const routes = backlog.routes.filter((route) => route[state] > 0);
  if (routes.length === 0) return [];
  const oldest = await records.queue({ states: [state], limit: MOST_STUCK });
  // One route with many must not hide the reasons of the others.
  const others = routes.filter(({ route }) => !oldest.some((item) => item.route === route)).slice(0, MOST_STUCK);
  const theirs = await Promise.all(others.map(({ route }) => records.queue({ route, states: [state], limit: 1 })));
  return [...oldest, ...theirs.flat()];
}
