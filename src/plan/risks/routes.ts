// Changes that make a route cost more, guard less, or leave its actor without instructions.
import { groupBy } from '../../base/collections';
import { stringifyJson } from '../../base/json';
import type { RiskNote } from '../../graph/risk';
import type { RouteSpec } from '../../graph/specs';
import type { GraphDiff } from '../diff';
import { allowsMore, defaultBudget, NO_LIMIT } from '../limits';
import { followMoves, renamer } from '../moves';
import { weakenedSteps } from './guards';
import { loosened } from './loosened';
import type { RiskContext } from './rule';

type RouteRule = (before: RouteSpec, after: RouteSpec, context: RiskContext) => RiskNote | undefined;

const ROUTE_RULES: RouteRule[] = [weakenedSteps, budgetRaised, rateRaised, batchingDropped, promptRemoved];

export function routeRisks(context: RiskContext): RiskNote[] {
  const replacedBy = replacedRoutes(context.diff);
  const notes: RiskNote[] = [];
  for (const { address, before, after } of context.diff.nodes) {
    if (after?.kind !== 'route') continue;
    const earlier = before ? [before as RouteSpec] : replacedBy(after);
    for (const rule of ROUTE_RULES) {
      // A route that merges several is a risk only if it is looser than each of them.
      const note = earlier[0] && rule(earlier[0], after, context);
      if (note && earlier.every((route) => rule(route, after, context))) notes.push({ ...note, address });
    }
  }
  return notes;
}

/** Gives the removed routes that had an added one's sources and actor, so that a new name hides nothing. */
function replacedRoutes({ nodes, moves }: GraphDiff): (added: RouteSpec) => RouteSpec[] {
  const removed = nodes.flatMap(({ before, after }) => (before?.kind === 'route' && !after ? [before] : []));
  if (removed.length === 0) return () => [];
  const rename = renamer(moves);
  const endsOf = ({ when, then }: RouteSpec): string => `${when.source} ${then.actor}`;
  // One of each kind is enough, and keeps thousands of renamed routes from being compared with each other.
  const kindOf = (route: RouteSpec): string =>
    stringifyJson([endsOf(route), route.wake, route.then, route.transforms, !route.with]);
  const distinct = new Map(removed.map((route) => [kindOf(route), route]));
  const byEnds = groupBy(distinct.values(), (route) => endsOf(followMoves(route, rename)));
  return (added) => byEnds.get(endsOf(added)) ?? [];
}

function budgetRaised(before: RouteSpec, after: RouteSpec, context: RiskContext): RiskNote | undefined {
  const { diff, facts } = context;
  // If the default changes because the route goes to an actor that is no agent, its wakes no longer cost a model's run.
  if (before.wake?.budget === undefined && after.wake?.budget === undefined) return undefined;
  const old = before.wake?.budget ?? defaultBudget(before, diff.applied, facts);
  return raised(context, 'wake.budget', old, after.wake?.budget ?? defaultBudget(after, diff.desired, facts));
}

function rateRaised(before: RouteSpec, after: RouteSpec, context: RiskContext): RiskNote | undefined {
  const rateOf = ({ then }: RouteSpec): string => then.delivery?.max_rate ?? NO_LIMIT;
  return raised(context, 'then.delivery.max_rate', rateOf(before), rateOf(after));
}

function raised(context: RiskContext, path: string, before: string, after: string): RiskNote | undefined {
  if (before === NO_LIMIT) return undefined;
  const note = loosened(context, { path, before, after, isLooser: allowsMore, verb: 'raised' });
  if (!note) return undefined;
  const message = after === NO_LIMIT ? `${path} was ${before}, and now there is no limit` : note.message;
  return { code: 'budget-raised', message, identity: note.identity };
}

function batchingDropped(before: RouteSpec, after: RouteSpec): RiskNote | undefined {
  const batching = batchingOf(before);
  if (!batching || batchingOf(after)) return undefined;
  const message = `Each event now wakes actor.${after.then.actor}, where events were collected in ${batching}`;
  return { code: 'batching-dropped', message, identity: batching };
}

/** A batch that waits for nothing, or that holds one event, collects nothing. */
function batchingOf({ wake, then }: RouteSpec): string | undefined {
  if (then.config?.inbox) return 'an inbox';
  if (wake?.max_events === 1) return undefined;
  if (wake?.mode === 'digest') return 'a digest';
  return wake?.mode === 'batch' && (wake.cooldown || wake.wait) ? 'batches' : undefined;
}

function promptRemoved(before: RouteSpec, after: RouteSpec, { diff }: RiskContext): RiskNote | undefined {
  const hasPrompt = (route: RouteSpec, files: Record<string, string>): boolean =>
    Boolean(route.then.config?.launch_prompt || (route.with && files[route.with.prompt_file.digest]?.trim() !== ''));
  if (!hasPrompt(before, diff.applied.files) || hasPrompt(after, diff.desired.files)) return undefined;
  const message = `actor.${after.then.actor} now gets its events with no prompt`;
  return { code: 'prompt-removed', message, identity: before.with?.prompt_file.path };
}
