import { oneLine } from '../../base/text';
import { EVENT_TYPES } from '../../graph/event';
import { pathOrPaths, pathsOf } from '../../graph/graph';
import type { RouteSpec, WakeSpec } from '../../graph/specs';
import type { RouteMap } from '../../services/project/routes';
import { type Block, grid, labelled, spaced } from '../layout/blocks';
import type { View } from '../layout/view';
import { loopBlocks } from '../project/cycles';
import { placeOf } from '../project/diagnostics';
import { graphWarnings } from '../project/validate';
import { routeMapHeadline } from './graph';

/** A route's conditions, a line each, with a further line for each alternative of a long one. */
export function conditionsOf({ events, kinds, filter = {} }: Omit<RouteSpec['when'], 'source'>): string[] {
  const anyOf = (lead: string, wanted: unknown): string[] => {
    const [first, ...others] = [wanted].flat().map(String);
    const lines = [lead + first, ...others.map((other) => `  or ${other}`)];
    const joined = lines.map((line) => line.trim()).join(' ');
    return joined.length <= 48 ? [joined] : lines;
  };
  const lines = [
    ...(events ? anyOf('', events) : []),
    ...(kinds ? anyOf('kind ', kinds) : []),
    ...Object.entries(filter).flatMap(([path, wanted]) => anyOf(`${path} = `, wanted)),
  ];
  return lines.length > 0 ? lines : ['any event'];
}

/** A wake policy, a line for each setting; none for the default one. */
export function wakeOf({ mode, until, ...rest }: WakeSpec = {}): string[] {
  const settings = Object.entries(rest).map(([key, value]) => `${key} ${value}`);
  const ending = until ? conditionsOf(until).map((line, index) => (index === 0 ? `until ${line}` : line)) : [];
  return [mode ?? [], settings, ending].flat();
}

const COLUMNS: Record<string, (route: RouteSpec) => string[]> = {
  ROUTE: ({ name }) => [name],
  SOURCE: ({ when }) => when.source,
  WHEN: ({ when }) => conditionsOf(when),
  TRANSFORMS: ({ transforms = [] }) => transforms.map(({ ref }) => ref),
  ACTOR: ({ then }) => [then.actor],
  WAKE: ({ wake }) => wakeOf(wake),
  PROMPT: (route) => (route.with ? pathsOf(route.with.prompt_file) : []),
};

/** Columns that no route fills are left out. */
function routeTable(routes: RouteSpec[]): Block {
  const columns = Object.entries(COLUMNS).filter(([, cell]) => routes.some((route) => cell(route).length > 0));
  const shown = (text: string): string => (/^[ -~]{0,100}$/.test(text) ? text : oneLine(text, 100));
  const rows = routes.map((route) => columns.map(([, cell]) => cell(route).map(shown).join('\n')));
  return grid(rows, { head: columns.map(([title]) => title) });
}

export const routesView: View<RouteMap> = {
  report(routeMap, style) {
    const { routes, cycles, warnings } = routeMap;
    const notes = warnings.map(({ summary, address, range }) => {
      const subject = [address && oneLine(address), range && placeOf(range)].filter(Boolean).join(', ');
      return `${oneLine(summary)} (${subject})`;
    });
    return spaced([
      [routeMapHeadline(routeMap, style)],
      routes.length > 0 ? [routeTable(routes)] : [],
      loopBlocks(cycles, style),
      labelled('warning', 'Warning', notes),
    ]);
  },
  json: ({ project, routes, sources, actors, transforms, cycles, warnings, specs }) => ({
    project,
    sources,
    actors,
    transforms,
    edges: routes.flatMap(({ name, description, when, transforms = [], then, wake, with: told }) =>
      when.source.map((source) => ({
        route: name,
        description,
        source,
        actor: then.actor,
        events: when.events ?? EVENT_TYPES,
        kinds: when.kinds,
        filter: when.filter,
        transforms: transforms.map(({ ref }) => ref),
        wake,
        prompt_file: told && pathOrPaths(told.prompt_file),
      })),
    ),
    specs: specs(),
    cycles,
    // OrgLoop 0.7.9 has another name for this one here than in `validate`.
    warnings: graphWarnings(warnings).map((each) => ({ ...each, kind: each.kind.replace('dead-', 'unrouted-') })),
  }),
};
