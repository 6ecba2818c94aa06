// The wording of what a change may cost, and of what it needs before it can be applied.

import { groupBy } from '../../base/collections';
import { counted } from '../../base/text';
import { groupInstances } from '../../plan/instances';
import type { Plan, WakeLimit } from '../../plan/plan';
import { onlyIn } from '../layout/environments';
import { table } from '../layout/table';
import { countedInstances } from './instances';
import { inert, listed } from './lines';

export const WAKE_LIMITS_TITLE = 'Most wakes an hour';
export const NEW_VARIABLES_TITLE = 'Variables that this newly needs';

const MAX_NAMED_NODES = 3;

/** One line for each agent, with those whose limit changes first. */
export function wakeLimitLines({ wakeLimits, modules }: Plan, indent = ''): string[] {
  const byChange = groupBy(wakeLimits, ({ before, after }) => before !== after);
  const ordered = [...(byChange.get(true) ?? []), ...(byChange.get(false) ?? [])];
  const rows = groupInstances(
    ordered,
    modules,
    ({ actor }) => `actor.${actor}`,
    (limit) => limitText(limit) + onlyIn(limit),
  ).map(({ pattern, items }) => {
    const each = items.length > 1 ? ` (each of ${countedInstances(pattern, items.length)})` : '';
    const first = items[0] as WakeLimit;
    return [inert(pattern), limitText(first) + each + onlyIn(first)];
  });
  return table(rows, indent);
}

export function newVariableLines({ newVariables }: Plan, indent = ''): string[] {
  const rows = newVariables.map((each) => [
    inert(each.name),
    inert(`for ${listed(each.used_by, MAX_NAMED_NODES)}${onlyIn(each)}`),
  ]);
  return table(rows, indent);
}

function limitText({ before, after, spend }: WakeLimit): string {
  const isSame = before === after && after !== 'unknown';
  const wakes = isSame ? `${amount(after)}, as before` : `${amount(before)} → ${amount(after)}`;
  return spend ? `${wakes}; ${inert(spendText(spend))}` : wakes;
}

/** What runs cost is known only as they end, so those that are under way can pass the limit. */
function spendText({ limit, concurrency, bounded }: NonNullable<WakeLimit['spend']>): string {
  if (concurrency === 1) return `spend ${limit}, which its last ${bounded ? 'model call' : 'run'} can pass`;
  const each = bounded ? 'each may use all that is left' : 'each runs to its end';
  return `spend ${limit}, which ${concurrency} runs at once can pass: ${each}`;
}

function amount(limit: WakeLimit['after']): string {
  if (limit === 'unknown') return 'set by a variable';
  return limit === 'unlimited' ? 'no limit' : counted(limit, '', '').trimEnd();
}
