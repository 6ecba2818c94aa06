// Decides what an apply does to unfinished work. The plan and the daemon both ask here, so they cannot disagree.
import type { ApplyAction } from '../graph/apply-action';
import { nodesOf } from '../graph/graph';
import type { NodeSpec, RouteSpec } from '../graph/specs';
import { differs, type Edits } from './diff';
import { renamer } from './moves';

const ON_REMOVAL = {
  source: ['delete-cursor', 'delete-memory'],
  route: ['end-work', 'delete-memory', 'delete-pause'],
  actor: ['end-work', 'delete-pause'],
  transform: [],
  logger: [],
} as const satisfies Record<NodeSpec['kind'], ApplyAction['code'][]>;

export function applyActions(edits: Edits): ApplyAction[] {
  const rename = renamer(edits.moves);
  const actions: ApplyAction[] = [];
  const rescheduled = new Set<string>();
  const reconnected = new Set<string>();
  for (const { address, before, after } of edits.nodes) {
    if (before && !after) for (const code of ON_REMOVAL[before.kind]) actions.push({ code, address });
    if (before?.kind === 'actor' && after?.kind === 'actor') {
      actions.push({ code: 'retry', address });
      if (before.plugin !== after.plugin) reconnected.add(after.name);
    }
    if (before?.kind === 'route' && after?.kind === 'route') {
      if (before.name !== after.name) actions.push({ code: 'take-held', address });
      const isRedirected = rename('actor', before.then.actor) !== after.then.actor;
      if (isRedirected) actions.push({ code: 'redirect', address, actor: `actor.${after.then.actor}` });
      if (isRedirected || differs(timingOf(before), timingOf(after), edits)) rescheduled.add(after.name);
    }
  }
  // An actor's connector decides its routes' default budget.
  for (const route of reconnected.size > 0 ? nodesOf(edits.desired, 'route') : []) {
    if (reconnected.has(route.then.actor)) rescheduled.add(route.name);
  }
  for (const name of rescheduled) actions.push({ code: 'reschedule', address: `route.${name}` });
  return actions;
}

/** The parts of a route that its wake policy is made from. An inbox is set up in `then.config`. */
function timingOf({ wake, then }: RouteSpec): unknown {
  return [wake, then.config, then.delivery];
}
