import { isDeepStrictEqual } from 'node:util';
import { describeValue } from '../../base/describe';
import { joinPath, readPath, splitPath } from '../../base/dot-path';
import { isObject, type JsonObject } from '../../base/json';
import { oneLine } from '../../base/text';
import type { RouteResult } from '../../graph/replay';
import type { Expectation } from '../../graph/route-test';
import { comparable } from '../conditions';
import type { Route } from '../routing';
import { resultOn } from './route-result';
import type { ScenarioResult } from './scenario';
import type { SimulatedGraph } from './simulated-graph';

/** An expectation that was not met, and what happened instead. Times are milliseconds after the test's start. */
export interface UnmetExpectation {
  expected: Expectation;
  /** Of the wakes that `at` and `match` select. */
  found: { wakes: number; events: number; unapproved?: number };
  /** Variables that its routes need, and that have no value. With any, nothing was judged. */
  missing: string[];
  /** The first few of all the wakes of its route or actor. `differs` says why `match` passes one over. */
  wakes: { at: number; route: string; events: number; differs?: string }[];
  /** What became of the events, where that differs from the one before. `event` counts from 1. */
  results: (RouteResult & { event: number; count: number; route: string })[];
}

const MOST_SHOWN = 10;

export function judge(
  simulated: SimulatedGraph,
  scenario: ScenarioResult,
  start: number,
  expected: Expectation,
): UnmetExpectation | undefined {
  const routes = [...simulated.routing.routes.values()].filter((route) => isAbout(expected, route));
  const describe = ({ route: uid, at, events, notice }: ScenarioResult['wakes'][number]): UnmetExpectation['wakes'] => {
    const route = routes.find((each) => each.uid === uid)?.name;
    if (route === undefined) return [];
    const misses = [...events, ...(notice ? [notice] : [])].map((event) => differenceFrom(expected.match ?? {}, event));
    return [{ at: at - start, route, events: events.length, differs: misses.every(Boolean) ? misses[0] : undefined }];
  };
  const isSelected = ({ at, differs }: UnmetExpectation['wakes'][number]): boolean =>
    !differs && (expected.at ?? at) === at;
  const all = scenario.wakes.flatMap(describe);
  const selected = all.filter(isSelected);
  const found: UnmetExpectation['found'] = {
    wakes: selected.length,
    events: selected.reduce((sum, { events }) => sum + events, 0),
  };
  if (expected.unapproved !== undefined)
    found.unapproved = scenario.unapproved.flatMap(describe).filter(isSelected).length;
  const isReached = (route: Route): boolean => scenario.events.some(({ seq }) => scenario.outcomeOf(seq, route));
  const missing = routes.flatMap((route) => (isReached(route) && simulated.unresolved.get(route.uid)) || []);
  if (missing.length === 0 && fits(found, expected)) return undefined;
  const results = resultsOn(routes, scenario).slice(0, MOST_SHOWN);
  return { expected, found, missing: [...new Set(missing)], wakes: all.slice(0, MOST_SHOWN), results };
}

export function isAbout(expected: Expectation, { name, spec }: Route): boolean {
  return (expected.route ?? name) === name && (expected.actor ?? spec.then.actor) === spec.then.actor;
}

function fits(found: UnmetExpectation['found'], { wakes, events, unapproved }: Expectation): boolean {
  const needsAWake = wakes === undefined && events !== 0 && unapproved === undefined;
  if (needsAWake && found.wakes === 0) return false;
  return (
    (wakes ?? found.wakes) === found.wakes &&
    (events ?? found.events) === found.events &&
    unapproved === found.unapproved
  );
}

function resultsOn(
  routes: readonly Route[],
  { events, queued, outcomeOf }: ScenarioResult,
): UnmetExpectation['results'] {
  // Routes on other sources are left out, since each would only say that the source does not match.
  const listening = routes.filter(({ sources }) => events.some(({ source }) => sources.includes(source)));
  return (listening.length > 0 ? listening : routes).flatMap((route) => {
    const results: UnmetExpectation['results'] = [];
    for (const { seq, event } of events) {
      const outcome = outcomeOf(seq, route);
      const dead = outcome?.wake?.dead;
      const result: RouteResult = dead ? { state: 'dropped', reason: dead } : resultOn(route, event, outcome);
      const wait = outcome?.wake && queued.get(outcome.wake);
      if (wait) result.reason = wait;
      const last = results.at(-1);
      if (last?.state === result.state && isDeepStrictEqual(last.reason, result.reason)) last.count++;
      else results.push({ ...result, event: seq + 1, count: 1, route: route.name });
    }
    return results;
  });
}

/** The first value in `wanted` that `actual` lacks. A map may have more keys than are wanted; a list may not. */
function differenceFrom(wanted: unknown, actual: unknown, path: readonly string[] = []): string | undefined {
  const isList = Array.isArray(wanted) && Array.isArray(actual) && wanted.length === actual.length;
  if (isList || (isObject(wanted) && isObject(actual))) {
    for (const [key, value] of Object.entries(wanted as JsonObject)) {
      const steps = readPath(actual, [key]) === undefined ? splitPath(key) : [key];
      const difference = differenceFrom(value, readPath(actual, steps), [...path, ...steps]);
      if (difference) return difference;
    }
    return undefined;
  }
  if (comparable(actual ?? null) === wanted) return undefined;
  return `${oneLine(joinPath(path))} is ${describeValue(actual)}, wanted ${describeValue(wanted)}`;
}
