import { oneLine } from '../../base/text';
import { endsKey, type Reason } from '../../graph/reason';
import type { RouteResult } from '../../graph/replay';
import { describeReason } from '../reasons';

const WORDS = { unmatched: 'no match', pending: 'deferred', held: 'held', dropped: 'dropped', unknown: 'not known' };

export function describeResult({ state, actor, reason }: RouteResult): string {
  if (state === 'woken' && reason) return `is queued for ${actor} (${oneLine(describeReason(reason), 500)})`;
  if (state === 'woken') return `wakes ${actor}`;
  if (state === 'unapproved') return `wakes ${actor} if approved (${oneLine(describeReason(reason as Reason), 500)})`;
  if (state === 'waiting') return `waits for a later wake of ${actor}`;
  const words = endsKey(reason) ? 'ends its key' : WORDS[state];
  return reason ? `${words} (${oneLine(describeReason(reason), 500)})` : words;
}
