import { setFlagsFromString } from 'node:v8';

/**
 * On a machine with memory to spare, V8 lets garbage grow to three times what is live before it collects. That suits a
 * command, but would be most of a daemon's size. V8 refuses a code cache that was made under other flags, so this is
 * for after the daemon has loaded, and is undone before the cache is saved.
 */
export function keepHeapSmallUntil(stopped: Promise<unknown>): void {
  const growBy = (percent: number): void => setFlagsFromString(`--heap-growing-percent=${percent}`);
  const restore = (): void => growBy(0);
  growBy(25);
  stopped.then(restore, restore);
}
