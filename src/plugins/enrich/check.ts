import { joinPath, splitPath } from '../../base/dot-path';
import { isObject } from '../../base/json';
import type { EnrichConfig } from '../../generated/transform-enrich';
import { EVENT_TYPES } from '../../graph/event';
import { hasReference } from '../../graph/variables';
import { problemsFrom } from '../../sdk/config/problems';
import type { Problem } from '../../sdk/schema';
import { parseComparison } from './comparison';

const KEPT_BY_THE_DAEMON = /^(id|source|trace_id|provenance\.(verified|local))([.[]|$)/;

export async function checkEnrich(config: EnrichConfig): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const section of ['set', 'copy', 'compute'] as const) {
    for (const [target, value] of Object.entries(config[section] ?? {})) {
      const path = [section, target];
      const field = joinPath(splitPath(target));
      if (KEPT_BY_THE_DAEMON.test(field)) {
        const help = 'Write to a field under "metadata" instead.';
        problems.push({ path, severity: 'warning', message: `No transform can change "${target}"`, help });
      }
      if (hasReference(value)) continue;
      if (section === 'compute') problems.push(...(await problemsFrom(path, () => parseComparison(String(value)))));
      const message = envelopeRuleBroken(field, section === 'set' ? value : undefined);
      if (message) problems.push({ path, message });
    }
  }
  return problems;
}

/** Actors rely on the envelope's shape. `fixed` is undefined for a value that depends on the event. */
function envelopeRuleBroken(target: string, fixed: unknown): string | undefined {
  if (target === 'provenance' && !isObject(fixed)) return '"provenance" can only be set to a map';
  if (/^type([.[]|$)/.test(target) && !(target === 'type' && EVENT_TYPES.some((type) => type === fixed))) {
    return `"type" can only be set to one of ${EVENT_TYPES.join(', ')}`;
  }
  return undefined;
}
