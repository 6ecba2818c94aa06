import { KINDS, kindOf, nameOf } from '../../graph/address';
import type { Plan } from '../../plan/plan';
import { reachJson } from './reach';
import { replayJson } from './replay';

/** OrgLoop 0.7.9's shape, a list per kind and a summary, with what it lacked added. */
export function planJson(plan: Plan): object {
  const lists = new Map(KINDS.map((kind) => [kind, [] as object[]]));
  for (const { address, terse: _, ...change } of plan.changes) {
    lists.get(kindOf(address))?.push({ name: nameOf(address), address, ...change });
  }
  for (const { address, detail } of plan.unchanged) {
    const item = { name: nameOf(address), address, action: 'unchanged', detail, fields: [], effects: [] };
    lists.get(kindOf(address))?.push(item);
  }
  const { baseline, settings, risks, suggestions, summary } = plan;
  const { move, ...counts } = summary;
  return {
    format_version: 1,
    baseline,
    daemon: plan.daemon,
    environment: plan.patch.settings.environment,
    environments: plan.environments,
    reach: reachJson(plan),
    ...Object.fromEntries([...lists].map(([kind, items]) => [`${kind}s`, items])),
    settings,
    risks,
    wake_limits: plan.wakeLimits,
    new_variables: plan.newVariables,
    suggested_moves: suggestions,
    replay: plan.replay && replayJson(plan.replay),
    warnings: plan.warnings.map(({ code, summary, help, address, range, environments }) => {
      return { code, message: summary, help, address, file: range?.file, line: range?.line, environments };
    }),
    summary: move > 0 ? summary : counts,
  };
}
