import type { Outage } from '../../../graph/run';

/** Providers refuse an empty account with 400, 402 or 429, so only their words tell it from other refusals. */
const NO_CREDIT = /credit balance|insufficient[_ ](quota|credit|balance|funds)|quota exceeded|billing|usage limit/i;
const NO_CONNECTION = /connect|network|ECONN|ENOTFOUND|EAI_AGAIN|certificate|timed out|fetch failed/i;

/** What a failed request to the model means. Undefined if the request itself was at fault, as when it was too long. */
export function outageOf(httpStatus: number, message: string): Outage | undefined {
  if (httpStatus === 402 || NO_CREDIT.test(message)) return 'billing';
  if (httpStatus === 401 || httpStatus === 403) return 'authentication';
  if (httpStatus === 429) return 'rate_limit';
  if (httpStatus >= 500) return 'overloaded';
  if (httpStatus === 408 || (!httpStatus && NO_CONNECTION.test(message))) return 'unreachable';
  return undefined;
}
