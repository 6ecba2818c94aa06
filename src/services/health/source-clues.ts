// Why events may not be coming in at all, which no stored event can show.
import { counted } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { DaemonStatus, SourceHealth } from '../../control/api';

/** What has gone wrong with these sources, or with all, since the time of an event. A sentence each. */
export function troubleSince({ sources, misdirected, now }: DaemonStatus, since: number, names?: string[]): string[] {
  const ago = (at: number): string => `${describeDuration(now - at)} ago`;
  const clues = sources.flatMap(({ name, lastRefusal, lastError }) => {
    if (names && !names.includes(name)) return [];
    if (lastError) return `${name} is failing: ${lastError}`;
    return lastRefusal && lastRefusal.at > since
      ? `${name} refused a request: ${lastRefusal.reason} (${ago(lastRefusal.at)})`
      : [];
  });
  const takesRequests = sources.some(({ name, paths }) => paths?.length > 0 && (names?.includes(name) ?? true));
  if (misdirected && misdirected.at > since && takesRequests)
    clues.push(
      `${counted(misdirected.count, 'request')} went astray, the last ${ago(misdirected.at)}: ${misdirected.reason}`,
    );
  return clues;
}

/** How a source that has had no event waits for one, if there is anything to say of that. */
export function describeWait(
  { hookUrl, now }: DaemonStatus,
  { paths = [], lastGoodPollAt, nextPollAt }: SourceHealth,
): string | undefined {
  if (paths.length > 0) return `takes POST requests at ${paths.map((path) => hookUrl + path).join(' and ')}`;
  if (lastGoodPollAt === undefined) return undefined;
  const next = nextPollAt && nextPollAt > now ? `, and looks again in ${describeDuration(nextPollAt - now)}` : '';
  return `found nothing new ${describeDuration(now - lastGoodPollAt)} ago${next}`;
}
