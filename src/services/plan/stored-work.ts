import type { GraphDiff } from '../../plan/diff';
import { shorterInboxTtl } from '../../plan/effects/waiting';
import type { StoredWork } from '../../plan/effects/work';
import type { Records } from '../../store/queries';

/** Past this many expired events on one route, the plan says "or more". */
const MAX_COUNTED = 10_000;

/** Asks the store about the unfinished work that a change may touch. */
export async function storedWork(records: Records, { nodes }: GraphDiff, now: number): Promise<StoredWork> {
  const backlog = await records.backlog();
  const waiting = new Map(backlog.routes.map((each) => [each.route, each.waiting]));
  const expired = new Map<string, { count: number; isExact: boolean }>();
  for (const { before, after } of nodes) {
    if (before?.kind !== 'route' || after?.kind !== 'route' || !waiting.get(before.name)) continue;
    const ttlMs = shorterInboxTtl(before, after);
    if (ttlMs === undefined) continue;
    const oldest = await records.queue({ route: before.name, states: ['waiting'], limit: MAX_COUNTED });
    // An event without a key has no inbox, and is delivered instead.
    const count = oldest.filter(({ key, since }) => key !== undefined && since + ttlMs <= now).length;
    expired.set(before.name, { count, isExact: count < MAX_COUNTED });
  }
  return { backlog, expired };
}
