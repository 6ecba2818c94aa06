// On a machine with memory to spare, V8 lets garbage grow to three times what is live before it collects. That suits a
// command, but would be most of a daemon's size. `orgloop start` is already running when it learns that it is a daemon,
// too late for Node's heap options, so it asks for the collections itself.
import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, getHeapStatistics } from 'node:v8';
import { measureMemory } from 'node:vm';

/** Node's options wherever we write the daemon's command line: in a launch, and in a service's file. */
export const HEAP_OPTIONS = [
  // Node 20's size for the heap of new objects. Node 24's is larger, and adds some 80 MB to a busy daemon.
  '--max-semi-space-size=16',
  // After a burst V8 would assume that every event is long-lived, and free them only in its slow, full collections.
  '--no-allocation-site-pretenuring',
];

const MB = 1024 * 1024;
/** A collection takes time in proportion to what is live, so a larger heap may gather more garbage first. */
const GARBAGE = { shareOfLive: 0.4, leastBytes: 16 * MB };
const LARGE_BODY_BYTES = MB / 2;

/** Infinite outside a daemon, and during a collection. */
let collectAtBytes = Number.POSITIVE_INFINITY;

export function keepHeapSmall(): void {
  collectAtBytes = 2 * GARBAGE.leastBytes;
  // The heap grows when a minor collection moves what has survived into it.
  new PerformanceObserver(collectIfGrown).observe({ entryTypes: ['gc'] });
  void collectIfGrown();
}

/** A large body leaves several copies behind, partly outside the heap, where they cause no minor collection. */
export function noteGarbage(bytes: number): void {
  if (bytes >= LARGE_BODY_BYTES) setImmediate(collectIfGrown);
}

async function collectIfGrown(): Promise<void> {
  if (retainedBytes() < collectAtBytes) return;
  collectAtBytes = Number.POSITIVE_INFINITY;
  await collect();
  const live = retainedBytes();
  collectAtBytes = live + Math.max(live * GARBAGE.shareOfLive, GARBAGE.leastBytes);
}

/** What only a full collection frees: all but the space of new objects, and the buffers outside the heap. */
function retainedBytes(): number {
  const spaces = getHeapSpaceStatistics().filter(({ space_name }) => space_name !== 'new_space');
  return spaces.reduce((total, { space_used_size }) => total + space_used_size, getHeapStatistics().external_memory);
}

/** An eager measurement starts a full collection. It is Node's one documented way to get one without a V8 flag. */
function collect(): Promise<unknown> {
  // Node would print in the daemon's log, on the next tick, that the function is experimental.
  const printers = process.listeners('warning');
  process.removeAllListeners('warning');
  const collected = measureMemory({ execution: 'eager' });
  process.nextTick(() => {
    for (const printer of printers) process.on('warning', printer);
  });
  return collected;
}
