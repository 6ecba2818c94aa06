// Narrows thousands of routes down to the groups in which two may match the same event.
import { obtain } from '../base/collections';
import { isGlob, plainPartsOf } from '../engine/conditions';
import type { RouteSpec } from '../graph/specs';

/** What sorts routes apart: two that can match one event have a key in common. Undefined fits any key. */
type Keys = (route: RouteSpec) => readonly unknown[] | undefined;

/** Any two routes that can match one event are together in some group. */
export function overlappingGroups(routes: RouteSpec[], untried?: readonly Keys[]): RouteSpec[][] {
  const [first] = routes;
  if (!first || routes.length < 2) return [];
  const remaining = untried ?? [...Object.keys(first.when.filter ?? {}).map(valuesAt), kindStarts(routes)];
  const position = remaining.findIndex((keysOf) => routes.every(keysOf));
  const keysOf = remaining[position];
  if (!keysOf) return [routes];
  const groups = new Map<unknown, RouteSpec[]>();
  for (const route of routes) for (const key of keysOf(route) ?? []) obtain(groups, key, () => []).push(route);
  const rest = remaining.toSpliced(position, 1);
  return [...groups.values()].flatMap((group) => (group.length < 2 ? [] : overlappingGroups(group, rest)));
}

function valuesAt(field: string): Keys {
  return ({ when }) => {
    const wanted = when.filter?.[field];
    return wanted === undefined || Array.isArray(wanted) ? wanted : [wanted];
  };
}

/** As much of the start of each kind as every glob among the routes spells out. */
function kindStarts(routes: readonly RouteSpec[]): Keys {
  let length = Number.POSITIVE_INFINITY;
  for (const { when } of routes) {
    for (const kind of when.kinds ?? [])
      if (isGlob(kind)) length = Math.min(length, plainPartsOf(kind)[0]?.length ?? 0);
  }
  return ({ when }) => when.kinds && [...new Set(when.kinds.map((kind) => kind.slice(0, length)))];
}
