// Reads what the store has to say about a project's health.
import { codeOf } from '../base/errors';
import type { DaemonStatus } from '../control/api';
import type { Backlog, EventRecord, QueueItem } from '../graph/records';
import { MOST_RUNNING, type RunRecord, type RunTotals } from '../graph/run';
import type { Records } from '../store/queries';

export interface StoredStatus {
  serial: number;
  backlog: Backlog;
  /** The oldest held events and dead letters, for their reasons. */
  stuck: QueueItem[];
  /** Newest first. */
  recent: EventRecord[];
  /** The runs that are under way, newest first. */
  runs: RunRecord[];
  /** Each actor's runs of the last 24 hours. */
  lastDay: RunTotals[];
}

/** How many held events, and how many dead letters, are read. Up to as many other routes add their oldest one. */
const MOST_STUCK = 50;
const DAY_MS = 86_400_000;

export async function readStoredStatus(records: Records, now: number, recentEvents = 5): Promise<StoredStatus> {
  const [backlog, recent, [latest], runs] = await Promise.all([
    records.backlog(),
    records.events({ limit: recentEvents, brief: true }),
    records.history({ limit: 1 }),
    readRunStatus(records, now),
  ]);
  const stuck = await Promise.all([oldestIn('held', records, backlog), oldestIn('dead', records, backlog)]);
  return { serial: latest?.serial ?? 0, backlog, stuck: stuck.flat(), recent, ...runs };
}

export async function readRunStatus(records: Records, now: number): Promise<Pick<StoredStatus, 'runs' | 'lastDay'>> {
  const [runs, lastDay] = await Promise.all([
    records.runs({ running: true, limit: MOST_RUNNING }),
    records.runTotals({ since: now - DAY_MS }),
  ]);
  return { runs, lastDay };
}

/** A daemon whose database is away still has something to say, so the failure goes into its status. */
export async function readThroughDaemon(
  api: Records,
  daemon: DaemonStatus,
  recentEvents?: number,
): Promise<StoredStatus | undefined> {
  try {
    return await readStoredStatus(api, daemon.now, recentEvents);
  } catch (error) {
    const code = codeOf(error);
    // A daemon that is gone, or of another release, says nothing about its store.
    if (code?.startsWith('daemon-') || code === 'unknown-method') throw error;
    daemon.storeError ??= (error as Error).message;
    for (const node of daemon.nodes) if (node.id === daemon.id) node.storeError = daemon.storeError;
    return undefined;
  }
}

async function oldestIn(state: 'held' | 'dead', records: Records, backlog: Backlog): Promise<QueueItem[]> {
  const routes = backlog.routes.filter((route) => route[state] > 0);
  if (routes.length === 0) return [];
  const oldest = await records.queue({ states: [state], limit: MOST_STUCK });
  // A route with many stuck items must not hide the reasons of the other routes.
  const others = routes.filter(({ route }) => !oldest.some((item) => item.route === route)).slice(0, MOST_STUCK);
  const theirs = await Promise.all(others.map(({ route }) => records.queue({ route, states: [state], limit: 1 })));
  return [...oldest, ...theirs.flat()];
}
