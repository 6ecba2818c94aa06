import type { DedupConfig } from '../../generated/transform-dedup';
import { idleKey } from '../../sdk/config/problems';
import type { Problem } from '../../sdk/schema';

export function check({ key, fields, store, track_delivery }: DedupConfig): Problem[] {
  const problems: Problem[] = [];
  if (key && fields) problems.push(idleKey('fields', '"key" is given too'));
  if (store !== undefined) problems.push(idleKey('store', 'what dedup remembers is always kept in the database'));
  if (track_delivery !== undefined)
    problems.push(idleKey('track_delivery', 'an event is always remembered together with its wake'));
  return problems;
}
