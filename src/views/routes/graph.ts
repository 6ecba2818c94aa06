// The route map as lines of text: sources on the left, actors on the right, and a wire for each route between them.

import { counted, oneLine } from '../../base/text';
import type { RouteSpec } from '../../graph/specs';
import type { RouteMap } from '../../services/project/routes';
import { code, spaced } from '../layout/blocks';
import { clip, widthOf } from '../layout/table';
import type { Style, View } from '../layout/view';
import { loopBlocks } from '../project/cycles';

/** One route from one of its sources. */
export interface Wire {
  source: string;
  route: RouteSpec;
  actor: string;
  /** On a loop: the sources through which the actor's work comes back. */
  returnsTo?: string[];
}

export interface Columns {
  source: number;
  route: number;
  actor: number;
}

/** What lies between the columns: ` ─┬─ ` and `─┬─▶ `, with a space before the latter. */
const JOINTS = 5 + 6;
/** Enough for each column to have a letter and a mark, however narrow the terminal is. */
const LEAST_ROOM = 12;
const LINK = ' ─ ';

/** By source and then by actor, so that wires which share either end lie together. */
export function wiresOf({ routes, cycles }: RouteMap): Wire[] {
  const cycleOf = new Map(cycles.flatMap((cycle) => cycle.routes.map((name) => [name, cycle] as const)));
  const wires = routes.flatMap((route) => {
    const { name, when, then } = route;
    const cycle = cycleOf.get(name);
    const back = cycle?.feedback.filter(({ actor }) => actor === then.actor).map(({ source }) => source);
    return when.source.map((source) => ({
      source,
      route,
      actor: then.actor,
      returnsTo: cycle?.sources.includes(source) ? back : undefined,
    }));
  });
  const order = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
  return wires.sort(
    (a, b) => order(a.source, b.source) || order(a.actor, b.actor) || order(a.route.name, b.route.name),
  );
}

/** The actor, with the sources that its loop returns to if there is room for them. */
function actorLabel({ actor, returnsTo }: Wire, width: number): [name: string, mark: string] {
  const mark = returnsTo ? ` ↺ ${returnsTo.join(', ')}` : '';
  return widthOf(actor + mark) <= width ? [actor, mark] : [clip(actor, width - (mark ? 2 : 0)), mark.slice(0, 2)];
}

/** The route's name, its transforms and its wake mode. Transforms that do not fit are counted. */
function stopsOf({ route: { name, transforms = [], wake } }: Wire, width: number): string[] {
  for (let left = 0; ; left++) {
    const named = transforms.slice(0, transforms.length - left).map(({ ref }) => ref);
    const stops = [name, ...named, ...(left > 0 ? [`+${left}`] : []), ...(wake?.mode ? [`[${wake.mode}]`] : [])];
    if (named.length === 0 || widthOf(stops.join(LINK)) <= width) return stops;
  }
}

/** Each column as wide as it needs. If that is more than `width`, the widest give way, the routes' last. */
export function columnsFor(wires: readonly Wire[], width: number): Columns {
  const widest = (least: number, text: (wire: Wire) => string): number =>
    wires.reduce((most, wire) => Math.max(most, widthOf(text(wire))), least);
  const wanted = {
    source: widest('SOURCE'.length, ({ source }) => source),
    route: widest('ROUTE'.length, (wire) => stopsOf(wire, Infinity).join(LINK)),
    actor: widest('ACTOR'.length, (wire) => actorLabel(wire, Infinity).join('')),
  };
  const room = Math.max(LEAST_ROOM, width - JOINTS);
  if (wanted.source + wanted.route + wanted.actor > room)
    wanted.actor = widest('ACTOR'.length, ({ actor, returnsTo }) => (returnsTo ? `${actor} ↺` : actor));
  const source = Math.min(wanted.source, Math.max(Math.floor(room / 4), room - wanted.route - wanted.actor));
  const actor = Math.min(wanted.actor, Math.max(Math.floor(room / 3), room - wanted.route - source));
  return { source, actor, route: Math.min(wanted.route, room - source - actor) };
}

export function graphHeading({ source, route, actor }: Columns): string {
  return `${'SOURCE'.padEnd(source + 5)}${'ROUTE'.padEnd(route + 6)}${'ACTOR'.padEnd(actor)}`;
}

/** A line of the same width for each of `count` wires from `first` on. The top one always names both its ends. */
export function drawWires(
  wires: readonly Wire[],
  columns: Columns,
  style: Style,
  { first = 0, count = wires.length, selected = -1 } = {},
): string[] {
  return wires.slice(first, first + count).map((wire, offset) => {
    const { source, actor, returnsTo } = wire;
    const above = offset > 0 ? wires[first + offset - 1] : undefined;
    const below = wires[first + offset + 1];
    const sameSource = (other?: Wire): boolean => other?.source === source;
    const sameEnds = (other?: Wire): boolean =>
      sameSource(other) && other?.actor === actor && Boolean(other.returnsTo) === Boolean(returnsTo);
    const isSelected = first + offset === selected;
    const line = isSelected ? style.cyan : returnsTo ? style.magenta : style.dim;
    const extended = (text: string, width: number): string => {
      const shown = clip(text, width);
      return `${shown} ${line('─'.repeat(width - widthOf(shown) + 1))}`;
    };

    const from = sameSource(above)
      ? ' '.repeat(columns.source + 2) + line(sameSource(below) ? '├─' : '╰─')
      : extended(style.bold(source), columns.source) + line(sameSource(below) ? '┬─' : '──');
    const [plainName = '', ...stops] = stopsOf(wire, columns.route);
    const [target, mark] = actorLabel(wire, columns.actor);
    const name = isSelected ? style.bold(style.cyan(plainName)) : plainName;
    const painted = stops.map((stop) => (stop.startsWith('[') ? style.yellow(stop) : style.blue(stop)));
    const end = sameEnds(above)
      ? line(sameEnds(below) ? '┤' : '╯')
      : `${line(sameEnds(below) ? '┬─▶' : '──▶')} ${style.bold(target)}${style.magenta(mark)}`;
    return `${from} ${extended([name, ...painted].join(line(LINK)), columns.route)}${end}${' '.repeat(columns.actor + 4 - widthOf(end))}`;
  });
}

export function routeMapHeadline({ project, routes, sources, actors }: RouteMap, style: Style): string {
  const sizes = [counted(routes.length, 'route'), counted(sources.length, 'source'), counted(actors.length, 'actor')];
  return `${style.bold(oneLine(project))}: ${sizes.join(', ')}`;
}

/** The sources and actors that no wire reaches, if there are any. */
export function unwiredLines({ sources, actors }: RouteMap, wires: readonly Wire[], style: Style): string[] {
  const wired = new Set(wires.flatMap(({ source, actor }) => [`source.${source}`, `actor.${actor}`]));
  const all = [...sources.map((name) => `source.${name}`), ...actors.map((name) => `actor.${name}`)];
  const left = all.filter((address) => !wired.has(address));
  return left.length > 0 ? [`${style.yellow('On no route:')} ${oneLine(left.join(', '), 1000)}`] : [];
}

export function graphView(width: number): View<RouteMap> {
  return {
    report(routeMap, style) {
      const wires = wiresOf(routeMap);
      const columns = columnsFor(wires, width);
      const drawing =
        wires.length > 0 ? [style.dim(graphHeading(columns).trimEnd()), ...drawWires(wires, columns, style)] : [];
      return spaced([
        [routeMapHeadline(routeMap, style)],
        drawing.length > 0 ? [code(drawing.map((line) => line.trimEnd()))] : [],
        ...unwiredLines(routeMap, wires, style).map((line) => [line]),
        loopBlocks(routeMap.cycles, style),
      ]);
    },
  };
}
