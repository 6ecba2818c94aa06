import { randomBytes } from 'node:crypto';

/**
 * Makes ids of 16 hex digits that count up behind a random prefix. Two processes are all but sure to differ,
 * and an index over them only ever grows at one place, which keeps inserts fast in a large store.
 */
export function idSequence(): () => string {
  let prefix = '';
  let count = 0;
  return () => {
    if (count === 0 || count === 0x2000000) {
      prefix = randomBytes(5).toString('hex');
      count = 0x1000000;
    }
    return prefix + (count++).toString(16).slice(1);
  };
}
