import { counted, oneLine } from '../base/text';
import { EVENT_TYPES } from '../graph/event';
import type { RouteSpec, WakeSpec } from '../graph/specs';
import type { Topology } from '../services/routes';
import { cyclesText } from './cycles';
import { placeOf } from './diagnostics';
import { table } from './table';
import { graphWarnings } from './validate';
import type { View } from './view';

/** A route's conditions in a few words. */
export function conditionsOf({ events, kinds, filter = {} }: RouteSpec['when']): string {
  const parts = Object.entries(filter).map(([path, wanted]) => `${path}=${[wanted].flat().map(String).join('|')}`);
  const lists = [events, kinds].flatMap((list) => (list ? [list].flat().join('|') : []));
  return [...lists, ...parts].join(', ') || 'any event';
}

/** A wake policy in a few words; empty for the default one. */
export function wakeOf({ mode, ...rest }: WakeSpec = {}): string {
  return [mode ?? [], Object.entries(rest).map(([key, value]) => `${key} ${value}`)].flat().join(', ');
}

const COLUMNS: Record<string, (route: RouteSpec) => string> = {
  ROUTE: ({ name }) => name,
  SOURCE: ({ when }) => when.source.join(', '),
  WHEN: ({ when }) => conditionsOf(when),
  TRANSFORMS: ({ transforms = [] }) => transforms.map(({ ref }) => ref).join(' → '),
  ACTOR: ({ then }) => then.actor,
  WAKE: ({ wake }) => wakeOf(wake),
  PROMPT: (route) => route.with?.prompt_file.path ?? '',
};

export const routesView: View<Topology> = {
  text({ project, routes, sources, actors, cycles, warnings }, style) {
    const columns = Object.entries(COLUMNS).filter(([, cell]) => routes.some(cell));
    const rows = routes.map((route) => columns.map(([, cell]) => oneLine(cell(route), 100) || '-'));
    const [head = '', ...body] = table([columns.map(([title]) => title), ...rows]);
    const sizes = [counted(routes.length, 'route'), counted(sources.length, 'source'), counted(actors.length, 'actor')];
    const notes = warnings.map(({ summary, address, range }) => {
      const subject = [address && oneLine(address), range && placeOf(range)].filter(Boolean).join(', ');
      return `${style.yellow('Warning:')} ${oneLine(summary)} (${subject})`;
    });
    const blocks = [
      `${style.bold(oneLine(project))}: ${sizes.join(', ')}`,
      routes.length > 0 ? [style.dim(head), ...body].join('\n') : '',
      cyclesText(cycles, style),
      notes.join('\n'),
    ];
    return blocks.filter(Boolean).join('\n\n');
  },
  json: ({ project, routes, sources, actors, transforms, cycles, warnings }) => ({
    ...{ project, sources, actors, transforms },
    edges: routes.flatMap(({ name, description, when, transforms = [], then, wake, with: told }) =>
      when.source.map((source) => ({
        ...{ route: name, description, source, actor: then.actor },
        ...{ events: when.events ?? EVENT_TYPES, kinds: when.kinds, filter: when.filter },
        ...{ transforms: transforms.map(({ ref }) => ref), wake, prompt_file: told?.prompt_file.path },
      })),
    ),
    cycles,
    // OrgLoop 0.7.9 has another name for this one here than in `validate`.
    warnings: graphWarnings(warnings).map((each) => ({ ...each, kind: each.kind.replace('dead-', 'unrouted-') })),
  }),
};
