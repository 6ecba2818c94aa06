import { parseRate } from '../../base/units';
import type { RateLimitConfig } from '../../generated/transform-rate-limit';
import type { ConfigChange, RiskNote } from '../../graph/risk';
import { hasReference } from '../../graph/variables';

export function risks({ before, after }: ConfigChange<RateLimitConfig>): RiskNote[] {
  if (!before || before.rate === after.rate) return [];
  const isKnown = ![before.rate, after.rate].some(hasReference);
  if (isKnown && !allowsMore(after.rate, before.rate)) return [];
  const message = `config.rate ${isKnown ? 'is' : 'may be'} raised from ${before.rate} to ${after.rate}`;
  return [{ code: 'guard-weakened', message, identity: [before.rate, after.rate] }];
}

/** Whether `rate` lets more events through than `other`, in one burst or over time. */
function allowsMore(rate: string, other: string): boolean {
  const own = parseRate(rate);
  const others = parseRate(other);
  return own.count > others.count || own.count * others.perMs > others.count * own.perMs;
}
