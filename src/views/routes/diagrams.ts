// The route map for Mermaid and Graphviz. Vertices get made-up ids, so a name is only ever a quoted label.
import { oneLine } from '../../base/text';
import type { RouteMap } from '../../services/project/routes';
import type { View } from '../layout/view';
import { routesView } from './list';

interface Drawing {
  vertices: { id: string; label: string; role: 'source' | 'actor' }[];
  /** One with no label leads from an actor back to a source. */
  edges: { from: string; to: string; label?: string }[];
}

function draw({ sources, actors, routes, cycles }: RouteMap): Drawing {
  const vertices: Drawing['vertices'] = [
    ...sources.map((label, index) => ({ id: `s${index}`, label, role: 'source' as const })),
    ...actors.map((label, index) => ({ id: `a${index}`, label, role: 'actor' as const })),
  ];
  const ids = new Map(vertices.map(({ id, label, role }) => [`${role}.${label}`, id]));
  const edge = (start: string, end: string, label?: string): Drawing['edges'] => {
    const from = ids.get(start);
    const to = ids.get(end);
    return from && to ? [{ from, to, label }] : [];
  };
  const forwards = routes.flatMap(({ name, when, then }) =>
    when.source.flatMap((source) => edge(`source.${source}`, `actor.${then.actor}`, name)),
  );
  const backwards = cycles.flatMap(({ feedback }) =>
    feedback.flatMap(({ actor, source }) => edge(`actor.${actor}`, `source.${source}`)),
  );
  return { vertices, edges: [...forwards, ...backwards] };
}

export const mermaidView: View<RouteMap> = {
  text(routeMap) {
    const { vertices, edges } = draw(routeMap);
    const quoted = (text: string): string =>
      `"${oneLine(text).replace(/["#&<>`|%]/g, (mark) => `#${mark.charCodeAt(0)};`)}"`;
    const lines = [
      ...vertices.map(({ id, label, role }) =>
        role === 'source' ? `${id}([${quoted(label)}])` : `${id}[${quoted(label)}]`,
      ),
      ...edges.map(({ from, to, label }) =>
        label ? `${from} -->|${quoted(label)}| ${to}` : `${from} -.->|loop| ${to}`,
      ),
    ];
    return ['flowchart LR', ...lines].join('\n  ');
  },
  json: routesView.json,
};

export const dotView: View<RouteMap> = {
  text(routeMap) {
    const { vertices, edges } = draw(routeMap);
    const quoted = (text: string): string => `"${oneLine(text).replace(/["\\]/g, '\\$&')}"`;
    const lines = [
      'rankdir=LR;',
      ...vertices.map(
        ({ id, label, role }) => `${id} [label=${quoted(label)}, shape=${role === 'source' ? 'ellipse' : 'box'}];`,
      ),
      ...edges.map(
        ({ from, to, label }) => `${from} -> ${to} [label=${label ? quoted(label) : 'loop, style=dashed'}];`,
      ),
    ];
    return `digraph ${quoted(routeMap.project)} {\n  ${lines.join('\n  ')}\n}`;
  },
  json: routesView.json,
};
