import { addAbortListener } from 'node:events';
import type { Attempt } from './actor';

/** An attempt that ends when `signal` aborts. */
export function attemptOf(signal: AbortSignal = new AbortController().signal): Attempt {
  return { signal, onAbort: (listener) => void addAbortListener(signal, () => listener(signal.reason)) };
}
