// Routes that match nothing. Most only wait for something rare, so a warning needs a sign of a mistake, such as a typo.
import { groupBy } from '../../base/collections';
import { counted } from '../../base/text';
import { findNode } from '../../graph/graph';
import type { EventRecord } from '../../graph/records';
import type { Records } from '../../store/queries';
import { distanceOf, type Miss, missFinder, placeIn } from '../events/misses';
import { type Check, checksOf, type Evidence, type Observations, quoting } from './check';

const SAMPLE = { perRoute: 50, routes: 200, shown: 10 };
/** A filter that has turned down this many events of the right kind, and has never taken one, is suspect anyway. */
const ENOUGH = 100;

export async function checkSilentRoutes(
  { variables, valid }: Observations,
  records: Records,
  { routes, events, unchanged }: Evidence,
): Promise<Check[]> {
  const bySource = groupBy(events, ({ source }) => source);
  const matches = groupBy(
    events.flatMap((record) => record.outcomes.map(({ route }) => ({ route, record }))),
    ({ route }) => route,
  );
  const suspects = routes
    .filter(({ when }) => when.source.some((source) => bySource.has(source)))
    .map((route) => ({
      route,
      taken: (matches.get(route.name) ?? []).map(({ record }) => record),
      isAsNow: unchanged((graph) => findNode(graph, 'route', route.name)?.when),
    }))
    // What it matched before an edit says nothing of it now.
    .filter(({ taken, isAsNow }) => !taken.some(isAsNow))
    .slice(0, SAMPLE.routes)
    .flatMap(({ route, taken, isAsNow }) => {
      const seen = route.when.source.flatMap((source) => bySource.get(source) ?? []);
      const missesOf = missFinder(route, variables.lookup);
      // The likeliest to have been meant for it: those that it used to take, then those that no route took.
      const likeliest = [...taken.slice(0, SAMPLE.perRoute), ...seen.toSorted(byOutcomes).slice(0, SAMPLE.perRoute)];
      const [nearest] = likeliest
        .map(({ event, source }) => ({ id: event.id, misses: missesOf({ ...event, source }) }))
        .sort(byDistance);
      // With no miss, it would match now: the route is newer than the events.
      if (!nearest || nearest.misses.length === 0 || nearest.misses.some(({ unsure }) => unsure)) return [];
      const isSlip = nearest.misses.every(({ hint }) => hint);
      const isOfKind = nearest.misses.every(({ rule }) => rule[1] === 'filter');
      const isSuspect = isOfKind && seen.filter(isAsNow).length >= ENOUGH;
      return [{ name: route.name, seen: seen.length, isSlip, isSuspect, ...nearest }];
    });

  const checks: Check[] = [];
  const ranked = suspects.sort((a, b) => +b.isSlip - +a.isSlip || +b.isSuspect - +a.isSuspect || byDistance(a, b));
  for (const { name, seen, id, misses, isSlip, isSuspect } of ranked.slice(0, SAMPLE.shown)) {
    const [{ description, hint, rule }] = misses as [Miss];
    // A route for something rare has matched before, only not lately.
    const hasMatched = async (): Promise<boolean> =>
      (await records.events({ route: name, limit: 1, brief: true })).length > 0;
    const status = isSlip || (isSuspect && !(await hasMatched())) ? 'warning' : 'note';
    const place = placeIn(valid, name, rule);
    const fix = [hint, place && `The rule is at ${place}.`, `See "orgloop why ${id} --route ${name}".`];
    const which = seen === 1 ? 'does not match the last event' : `matches none of the last ${counted(seen, 'event')}`;
    const check = checksOf('route-graph', `route.${name}`);
    checks.push(
      quoting(
        check(status, `It ${which} from its source. The nearest miss`, fix.filter(Boolean).join(' ')),
        description,
      ),
    );
  }
  return checks;
}

const byOutcomes = (a: EventRecord, b: EventRecord): number => a.outcomes.length - b.outcomes.length;
const byDistance = (a: { misses: Miss[] }, b: { misses: Miss[] }): number =>
  distanceOf(a.misses) - distanceOf(b.misses);
