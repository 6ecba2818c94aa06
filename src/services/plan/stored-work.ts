import { type Address, addressOf } from '../../graph/address';
import type { Backlog } from '../../graph/records';
import type { GraphDiff } from '../../plan/diff';
import { inboxTtlMs } from '../../plan/effects/waiting';
import type { StoredWork } from '../../plan/effects/work';
import type { Records } from '../../store/queries';

/** Past this many expired events on one route, the plan says "or more". */
const MAX_COUNTED = 10_000;

/** Asks the store about the unfinished work that a change may touch. */
export async function storedWork(records: Records, { nodes, moves }: GraphDiff, now: number): Promise<StoredWork> {
  const backlog = await records.backlog();
  const waiting = new Map(backlog.routes.map((each) => [each.route, each.waiting]));
  const expired = new Map<string, { count: number; isExact: boolean }>();
  for (const { before, after } of nodes) {
    if (before?.kind !== 'route' || after?.kind !== 'route' || !waiting.get(before.name)) continue;
    const ttlMs = inboxTtlMs(after);
    const actor: Address = `actor.${after.then.actor}`;
    const pausable: Address[] = [addressOf(before), moves.find(({ to }) => to === actor)?.from ?? actor];
    if (ttlMs === undefined || lastPausedAt(backlog, pausable, now) + ttlMs > now) continue;
    const oldest = await records.queue({ route: before.name, states: ['waiting'], limit: MAX_COUNTED });
    // An event without a key has no inbox, and is delivered instead.
    const count = oldest.filter(({ key, since }) => key !== undefined && since + ttlMs <= now).length;
    expired.set(before.name, { count, isExact: count < MAX_COUNTED });
  }
  return { backlog, expired };
}

/** Nothing expires during a pause, and the time starts anew when one ends. */
function lastPausedAt({ paused, resumed = [] }: Backlog, nodes: readonly Address[], now: number): number {
  if (nodes.some((address) => paused.includes(address))) return now;
  return Math.max(0, ...resumed.filter(({ address }) => nodes.includes(address)).map(({ at }) => at));
}
