import { describeDuration } from '../../base/units';
import type { DaemonStatus, SourceHealth } from '../../control/api';

/** How a source that has had no event waits for one, if there is anything to say of that. */
export function describeWait(
  { hookUrl, now }: DaemonStatus,
  { paths, lastGoodPollAt, nextPollAt }: SourceHealth,
): string | undefined {
  if (paths.length > 0) return `takes POST requests at ${paths.map((path) => hookUrl + path).join(' and ')}`;
  if (lastGoodPollAt === undefined) return undefined;
  const next = nextPollAt && nextPollAt > now ? `, and looks again in ${describeDuration(nextPollAt - now)}` : '';
  return `found nothing new ${describeDuration(now - lastGoodPollAt)} ago${next}`;
}
