// Checks that only recorded events can answer: routes that never match, and transforms that let nothing through.
import { groupBy, obtain } from '../../base/collections';
import { counted } from '../../base/text';
import { nodesOf } from '../../graph/graph';
import type { EventRecord, Records, StepRecord } from '../../graph/records';
import type { RouteSpec } from '../../graph/specs';
import { eventPages } from '../events';
import { distanceOf, type Miss, missFinder, placeIn } from '../misses';
import { type Check, checksOf, type Patient } from './check';

const SAMPLE = { events: 1000, pages: 4, perRoute: 50, routes: 200, shown: 10 };
/** With fewer events than this, silence proves nothing unless a miss looks like a slip. */
const ENOUGH = { forRoute: 20, forTransform: 3 };

export async function checkRecorded(patient: Patient, records: Records): Promise<Check[]> {
  const { applied } = patient;
  const events: EventRecord[] = [];
  let pages = 0;
  for await (const page of eventPages(records, {}))
    if (events.push(...page) >= SAMPLE.events || ++pages === SAMPLE.pages) break;
  if (!applied || events.length === 0) return [];
  const routes = nodesOf(applied.graph, 'route');
  const found = [...(await silentRoutes(patient, records, routes, events)), ...blockingTransforms(routes, events)];
  const detail = `Nothing odd in the last ${counted(events.length, 'event')}`;
  return found.length > 0 ? found : [checksOf('route-graph', 'events')('ok', detail)];
}

async function silentRoutes(
  { variables, sound }: Patient,
  records: Records,
  routes: RouteSpec[],
  events: EventRecord[],
): Promise<Check[]> {
  const matched = new Set(events.flatMap(({ outcomes }) => outcomes.map(({ route }) => route)));
  const bySource = groupBy(events, ({ source }) => source);
  const suspects = routes
    .filter(({ name }) => !matched.has(name))
    .slice(0, SAMPLE.routes)
    .flatMap((route) => {
      const seen = route.when.source.flatMap((source) => bySource.get(source) ?? []);
      const missesOf = missFinder(route, variables.lookup);
      // Events that no route took are the likeliest to have been meant for it.
      const tried = seen.toSorted((a, b) => a.outcomes.length - b.outcomes.length).slice(0, SAMPLE.perRoute);
      const [nearest] = tried
        .map(({ event, source }) => ({ id: event.id, misses: missesOf({ ...event, source }) }))
        .sort((a, b) => distanceOf(a.misses) - distanceOf(b.misses));
      // With no miss, it would match now: the route is newer than the events.
      if (!nearest || nearest.misses.length === 0 || nearest.misses.some(({ unsure }) => unsure)) return [];
      const isTelling =
        nearest.misses.every(({ hint }) => hint) ||
        seen.length >= ENOUGH.forRoute ||
        seen.every(({ outcomes }) => outcomes.length === 0);
      return isTelling ? [{ name: route.name, seen: seen.length, ...nearest }] : [];
    });

  const checks: Check[] = [];
  for (const { name, seen, id, misses } of suspects
    .sort((a, b) => distanceOf(a.misses) - distanceOf(b.misses))
    .slice(0, SAMPLE.shown)) {
    const [{ description, hint, rule }] = misses as [Miss];
    // A route for something rare has matched before, only not lately.
    if (
      !hint &&
      events.length >= SAMPLE.events &&
      (await records.events({ route: name, limit: 1, brief: true })).length > 0
    )
      continue;
    const shareable = `It matched none of the last ${counted(seen, 'event')} from its source`;
    const place = placeIn(sound, name, rule);
    const fix = [hint, place && `The rule is at ${place}.`, `See "orgloop why ${id} --route ${name}".`]
      .filter(Boolean)
      .join(' ');
    checks.push({
      ...checksOf('route-graph', `route.${name}`)('warning', `${shareable}. The nearest miss: ${description}`, fix),
      shareable,
    });
  }
  return checks;
}

function blockingTransforms(routes: RouteSpec[], events: EventRecord[]): Check[] {
  const current = new Set(routes.flatMap(({ name, transforms = [] }) => transforms.map(({ ref }) => `${name} ${ref}`)));
  const decisions = new Map<string, { id: string; step: StepRecord }[]>();
  for (const { event, outcomes } of events) {
    for (const { route, steps } of outcomes)
      for (const step of steps) obtain(decisions, `${route} ${step.transform}`, () => []).push({ id: event.id, step });
  }
  return [...decisions].flatMap(([key, all]) => {
    const [route, transform] = key.split(' ');
    // Newest first, so a transform that has only just broken counts, and one that has been mended does not.
    const working = all.findIndex(({ step }) => !step.failed);
    const failures = working === -1 ? all.length : working;
    const dropsAll = all.length >= ENOUGH.forTransform && all.every(({ step }) => step.action === 'drop');
    const [latest] = all;
    if (!latest || !current.has(key) || !(dropsAll || failures === all.length || failures >= ENOUGH.forTransform))
      return [];
    const shareable =
      failures > 0
        ? `On ${route} it failed on the last ${counted(failures, 'event')}, and on_error made that a ${latest.step.action}`
        : `On ${route} it dropped every one of the last ${counted(all.length, 'event')}`;
    const fix = `Correct it and apply. See "orgloop why ${latest.id} --route ${route}".`;
    return [
      {
        ...checksOf('route-graph', `transform.${transform}`)('warning', `${shareable}: ${latest.step.reason}`, fix),
        shareable,
      },
    ];
  });
}
