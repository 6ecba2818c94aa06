// Work that an apply leaves as it is, where a reader might expect the change to reach it.
import { distinct } from '../../base/collections';
import type { RouteSpec } from '../../graph/specs';
import { isLiteralName, referencesIn } from '../../graph/variables';
import { sameValue } from '../equal';
import type { Effect } from '../plan';
import type { Work } from './work';

export function earlierPrompt(before: RouteSpec, after: RouteSpec, work: Work): Effect[] {
  if (sameValue(before.with, after.with) && sameValue(before.then.config, after.then.config)) return [];
  const outcome = 'will keep the earlier prompt and then.config';
  return [
    ...work.effect('unaffected', before.name, ['queued'], outcome),
    ...(work.stored ? work.effect('unaffected', before.name, ['unapproved'], outcome) : []),
    ...configFallbacks(before, after).flatMap((each) => work.effect('reconfigured', before.name, ['queued'], each)),
  ];
}

/** This matters when the change mends a slow script, since the events that are behind would still run the slow one. */
export function earlierTransforms(route: string, newName: string, work: Work): Effect[] {
  const outcome = `will keep the earlier transforms, unless you then run "orgloop queue release --route ${newName}"`;
  return work.stored ? work.effect('unaffected', route, ['pending'], outcome) : [];
}

/** A new `wake.until` cancels nothing by itself: it does not look back at the events that have already come. */
export function untilEffects(before: RouteSpec, after: RouteSpec, work: Work): Effect[] {
  const until = after.wake?.until;
  if (!until || sameValue(before.wake?.until, until)) return [];
  const outcome = 'will be cancelled only if a later event ends their key';
  const states = work.stored ? (['unapproved', 'queued', 'waiting'] as const) : (['queued'] as const);
  return states.flatMap((state) => work.effect('unaffected', before.name, [state], outcome));
}

/** What queued wakes do about each setting of their `then.config` that needs a variable which the route has dropped. */
function configFallbacks(before: RouteSpec, after: RouteSpec): string[] {
  const kept = new Set(referencesIn(after).map(({ name }) => name));
  return Object.entries(before.then.config ?? {}).flatMap(([key, value]) => {
    const dropped = referencesIn(value).filter(
      ({ name, fallback }) => fallback === undefined && !kept.has(name) && !isLiteralName(name),
    );
    if (dropped.length === 0) return [];
    const instead = after.then.config?.[key] === undefined ? `do without ${key}` : `take the new ${key}`;
    return `will ${instead} if ${distinct(dropped.map(({ name }) => name)).join(' or ')} is no longer set`;
  });
}
