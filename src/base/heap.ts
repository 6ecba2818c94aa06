import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const LITTER = { countsFrom: 512 * 1024, most: 10 * 1024 * 1024 };

let collect: (() => void) | undefined;
let [litter, mostLitter] = [0, LITTER.most];

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times what is live before it collects. That suits a
 * command, but would be most of a daemon's size. And after a burst it takes the objects of an event for long-lived, and
 * from then on makes them where only a full collection frees them, with all that they hold.
 */
export async function keepHeapSmallUntil(ended: Promise<void>): Promise<void> {
  setFlagsFromString('--heap-growing-percent=50 --no-allocation-site-pretenuring --expose-gc');
  // The rule only holds from the next collection on, and that would come late, with all of the compiler's garbage.
  collect = runInNewContext('gc');
  collect?.();
  // The code cache is saved at exit, and V8 refuses one that was made under other flags.
  await ended.finally(() =>
    setFlagsFromString('--heap-growing-percent=0 --allocation-site-pretenuring --no-expose-gc'),
  );
}

/** A large event leaves several copies behind, partly outside the heap, where V8 lets 64 MB gather before it looks. */
export function noteGarbage(bytes: number): void {
  if (bytes < LITTER.countsFrom) return;
  litter += bytes;
  if (litter < mostLitter) return;
  litter = 0;
  setImmediate(() => {
    collect?.();
    // A collection takes as long as the graph is large, so with a large one they are rarer.
    mostLitter = Math.max(LITTER.most, getHeapStatistics().used_heap_size / 4);
  });
}
