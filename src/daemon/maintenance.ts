import type { WorkLoop } from '../base/work-loop';
import { prune } from '../store/retention';
import type { Runtime } from './runtime';

const SWEEP_EVERY_MS = { most: 10 * 60_000, least: 1000 };

/**
 * Hands over the wakes that an apply left to do, and deletes what has outlived `event_retention`, in steps small
 * enough to delay no sender.
 */
export function startMaintenance(runtime: Runtime): WorkLoop {
  const { store, clock, faults } = runtime;
  let sweep: AsyncGenerator<void> | undefined;
  let sweptAt = Number.NEGATIVE_INFINITY;
  const step = async (): Promise<number | undefined> => {
    const retentionMs = runtime.topology?.retentionMs;
    if (retentionMs === undefined || !store.database.holds('prune')) return undefined;
    if (await store.operator.handOver()) return 0;
    const nextAt = sweptAt + Math.max(SWEEP_EVERY_MS.least, Math.min(SWEEP_EVERY_MS.most, retentionMs / 4));
    if (!sweep && clock.now() < nextAt) return nextAt;
    sweep ??= prune(store.database, clock.now() - retentionMs, clock.now());
    if ((await sweep.next()).done) {
      sweep = undefined;
      sweptAt = clock.now();
    }
    return 0;
  };
  return faults.loop('Cannot tidy the store', step, { stalls: false });
}
