import type { InjectionScannerConfig } from '../../generated/transform-injection-scanner';
import type { ConfigChange, RiskNote } from '../../graph/risk';

/** Changes after which a suspicious event may get by that did not. */
export function risks({ before, after }: ConfigChange<InjectionScannerConfig>): RiskNote[] {
  if (!before) return [];
  const notes: RiskNote[] = [];
  const add = (message: string, identity: unknown): number => notes.push({ code: 'guard-weakened', message, identity });
  for (const key of ['fields', 'patterns'] as const) {
    const kept: readonly string[] = after[key] ?? [];
    const lost = before[key]?.filter((each) => !kept.includes(each)) ?? [];
    if (lost.length > 0) add(`config.${key} no longer has ${lost.join(', ')}`, [key, lost]);
  }
  if (before.built_in !== false && after.built_in !== before.built_in)
    add('Its built-in rules are turned off', 'built_in');
  const stops = ({ action }: InjectionScannerConfig): boolean => action === 'hold' || action === 'drop';
  if (stops(before) && !stops(after)) add('A suspicious event now passes, with a flag', 'action');
  return notes;
}
