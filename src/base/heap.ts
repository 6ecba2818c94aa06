import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times what is live before it collects. That suits a
 * command, but would be most of a daemon's size.
 */
export async function keepHeapSmallUntil(ended: Promise<void>): Promise<void> {
  setFlagsFromString('--heap-growing-percent=50 --expose-gc');
  // The rule only holds from the next collection on, and that would come late, with all of the compiler's garbage.
  runInNewContext('gc()');
  // The code cache is saved at exit, and V8 refuses one that was made under other flags.
  await ended.finally(() => setFlagsFromString('--heap-growing-percent=0 --no-expose-gc'));
}
