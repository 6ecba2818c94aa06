import { parseDuration } from '../../base/units';
import { DEFAULTS } from '../../graph/defaults';
import type { DeliverySpec } from '../../graph/specs';

export interface Failure {
  /** Including the one that has just failed. */
  attempts: number;
  firstTryAt: number;
  now: number;
  retryAfterMs?: number;
}

/** When to try again; undefined when it is time to give up. `random` lies between 0 and 1. */
export function nextTryAt(
  policy: DeliverySpec['retry'],
  { attempts, firstTryAt, now, retryAfterMs = 0 }: Failure,
  random: number,
): number | undefined {
  const { max_attempts, backoff, initial_delay, max_delay } = { ...DEFAULTS.retry, ...policy };
  if (max_attempts === undefined ? now - firstTryAt >= parseDuration(DEFAULTS.retry_for) : attempts >= max_attempts) {
    return undefined;
  }
  const growth = { exponential: 2 ** Math.min(attempts - 1, 40), linear: attempts, fixed: 1 }[backoff];
  const delay = Math.min(parseDuration(initial_delay) * growth, parseDuration(max_delay));
  // Spreads out wakes that failed together. Only downwards, so that `max_delay` holds.
  const jitter = backoff === 'exponential' ? 1 - random / 4 : 1;
  return now + Math.ceil(Math.max(delay * jitter, retryAfterMs));
}
