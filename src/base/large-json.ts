// A state file, a saved plan or a lockfile is as large as its project, so its limits are what the heap can take.
import { getHeapStatistics } from 'node:v8';
import { UserError } from './errors';
import { parseJson } from './json';
import { LIMITS } from './limits';

const MB = 1024 * 1024;
/** A JSON value as short as two bytes takes up to this many once it is parsed. */
const VALUE_BYTES = 100;
/** Even the densest JSON of this length fits in a small heap. */
const SURELY_FITS = 5 * MB;

const heapBytes = (): number => getHeapStatistics().heap_size_limit;

/** A fifth of the heap, since a file may take twice its size as text, and as much again once it is parsed. */
export function largestFileBytes(): number {
  return Math.min(Math.floor(heapBytes() / 5 / MB), 500) * MB;
}

/** Throws a `SyntaxError` for what is no JSON, and a `UserError` for what would exhaust memory. */
export function parseLargeJson(text: string, name: string, parse: (text: string) => unknown = JSON.parse): unknown {
  if (text.length <= SURELY_FITS) return parse(text);
  try {
    return parseJson(text, 4 * LIMITS.jsonDepth, Math.floor(heapBytes() / VALUE_BYTES));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const help = 'If it is the right file, give Node more memory with NODE_OPTIONS=--max-old-space-size=4096.';
    throw new UserError(error.code, `${name} cannot be read: ${error.message}`, help);
  }
}
