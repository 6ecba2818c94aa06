// Changes to what stops a loop, and to how long the record of events is kept.
import { parseDuration } from '../../base/units';
import { DEFAULTS } from '../../graph/defaults';
import type { RiskNote } from '../../graph/risk';
import { referencesIn } from '../../graph/variables';
import { loosened } from './loosened';
import type { RiskContext } from './rule';

export function settingsRisks(context: RiskContext): RiskNote[] {
  const { applied, desired } = context.diff;
  // Nothing has run under the defaults, so a project's first settings loosen nothing.
  if (context.isFirst) return [];
  const hops = loosened(context, {
    path: 'defaults.max_hops',
    before: applied.settings.max_hops ?? DEFAULTS.max_hops,
    after: desired.settings.max_hops ?? DEFAULTS.max_hops,
    isLooser: (after, before) => after > before,
    verb: 'raised',
  });
  const retention = loosened(context, {
    path: 'defaults.event_retention',
    before: applied.settings.event_retention ?? DEFAULTS.event_retention,
    after: desired.settings.event_retention ?? DEFAULTS.event_retention,
    isLooser: (after, before) => parseDuration(after) < parseDuration(before),
    verb: 'cut',
  });
  const notes: RiskNote[] = [];
  if (hops) notes.push({ code: 'max-hops-raised', ...hops });
  if (retention) notes.push({ code: 'retention-cut', ...retention });
  return notes;
}

export function identitiesRemoved({ diff }: RiskContext): RiskNote[] {
  return diff.nodes.flatMap(({ address, before, after }): RiskNote[] => {
    if (before?.kind !== 'actor' || after?.kind !== 'actor') return [];
    const kept = new Set(after.identities?.map(comparableIdentity));
    const removed = before.identities?.filter((name) => !kept.has(comparableIdentity(name))) ?? [];
    if (removed.length === 0) return [];
    const message = `Events by ${removed.join(', ')} no longer count as its own output, so it can wake itself`;
    return [{ code: 'identities-removed', address, message, identity: removed }];
  });
}

/** Routing compares authors in any letter case. The name of a variable is not an author. */
function comparableIdentity(name: string): string {
  return referencesIn(name).length > 0 ? name : name.toLowerCase();
}
