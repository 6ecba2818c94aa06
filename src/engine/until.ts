// `wake.until`: an event that ends a key, so that the work of that key's earlier events is cancelled.
import { oneLine } from '../base/text';
import type { Reason } from '../graph/reason';
import type { EndedKey, Memory } from '../graph/turn';
import type { Job } from './pipeline';
import { keyOf } from './policy';
import type { RoutingStore } from './routing-store';
import type { Admission } from './scheduler';

/** How long an earlier event may be held or deferred, and still be cancelled when it comes through. */
const REMEMBERED_MS = 90 * 86_400_000;
const LONGEST_KIND = 80;

type Ending = Pick<EndedKey, 'seq' | 'reason'>;

export function endedKeysIn(jobs: readonly Job[], now: number): EndedKey[] {
  const ended: EndedKey[] = [];
  for (const { refusal, route, stored } of jobs) {
    if (refusal?.reason.code !== 'ends_key' || refusal.reason.key === undefined) continue;
    const { id, type, provenance } = stored.event;
    const kind = oneLine(String(provenance.platform_event ?? type), LONGEST_KIND);
    const reason: Reason = { code: 'key_ended', event: id, kind };
    ended.push({ seq: stored.seq, at: now, route: route.uid, actor: route.actor, key: refusal.reason.key, reason });
  }
  return ended;
}

/** An event's key is known only after its transforms, which may finish after the key has ended. So endings are remembered. */
export function memoriesOf(ended: readonly EndedKey[]): [string, Memory][] {
  return ended.map(({ route, key, seq, at, reason }) => [
    memoryKey(route, key),
    { value: { seq, reason } satisfies Ending, until: at + REMEMBERED_MS },
  ]);
}

/** Discards the events that came before their key was ended, and gives the others. `fresh` are this turn's memories. */
export async function withoutEnded(
  admissions: readonly Admission[],
  fresh: ReadonlyMap<string, Memory>,
  store: Pick<RoutingStore, 'recall'>,
): Promise<Admission[]> {
  const keys = admissions.map(({ route, outcome: { transformed, stored } }) =>
    route.until ? memoryKey(route.uid, keyOf(route.policy, transformed?.event ?? stored.event)) : undefined,
  );
  const earlier = await store.recall(keys.filter((key) => key !== undefined));
  return admissions.filter(({ outcome }, index) => {
    const key = keys[index];
    const ending = key && ((fresh.get(key) ?? earlier.get(key))?.value as Ending | undefined);
    if (!ending || ending.seq < outcome.stored.seq) return true;
    outcome.state = 'discarded';
    outcome.reason = ending.reason;
    return false;
  });
}

function memoryKey(route: number, key: string): string {
  return `${route}:ended:${key}`;
}
