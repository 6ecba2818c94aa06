import { type ReactElement, useMemo } from 'react';
import { counted, oneLine } from '../../base/text';
import { pathsOf } from '../../graph/graph';
import type { LiveRoutes } from '../../services/health/top';
import type { RouteMap } from '../../services/project/routes';
import { wrap } from '../layout/wrap';
import { ringOf } from '../project/cycles';
import { liveCell, routeDetail } from '../routes/detail';
import {
  columnsFor,
  drawWires,
  graphHeading,
  routeMapHeadline,
  unwiredLines,
  type Wire,
  wiresOf,
} from '../routes/graph';
import { conditionsOf, wakeOf } from '../routes/list';
import { edited, moved, type Press, useKeys } from './keys';
import { type Ending, type Feed, keyHints, Page, style, useFeed, useSize } from './kit';

export type LiveFeed = Feed<LiveRoutes | undefined>;

interface Viewpoint {
  mode: 'browse' | 'search' | 'open';
  query: string;
  /** The wires that the query leaves, the one under the cursor, and the first on the screen. */
  wires: Wire[];
  at: number;
  first: number;
  /** How far the open route is scrolled. */
  scroll: number;
}

const HEADER_ROWS = 3;
const LIVE_WIDTH = 13;
/** With fewer rows than this, the graph needs them all. */
const SHORT = 12;
/** With this many rows there is room for the whole route below the graph. */
const TALL = 36;

const newest = (_: unknown, live: LiveRoutes | undefined): { live?: LiveRoutes } => ({ live });

export function Routes({
  routeMap,
  feed,
  ending,
}: {
  routeMap: RouteMap;
  feed: LiveFeed;
  ending: Ending<void>;
}): ReactElement {
  const seen = useFeed(feed, newest, ending.fail);
  const live = seen?.live;
  const { columns: width, rows } = useSize();
  const { all, search, unwired } = useMemo(() => {
    const wires = wiresOf(routeMap);
    return { all: wires, search: searcher(wires), unwired: unwiredLines(routeMap, wires, style) };
  }, [routeMap]);
  const previewRows =
    rows >= TALL
      ? Math.max(Math.floor(rows / 3), rows - all.length - HEADER_ROWS - unwired.length - 3)
      : rows < SHORT
        ? 0
        : 3;
  const listRows = Math.max(1, rows - HEADER_ROWS - unwired.length - previewRows - 2);
  const detailOf = (wire: Wire | undefined): string[] =>
    wire ? routeDetail(wire.route, routeMap, live, style).flatMap((line) => wrap(line, width).split('\n')) : [];

  const inView = (view: Viewpoint): Viewpoint => ({
    ...view,
    first: Math.max(0, view.at - listRows + 1, Math.min(view.first, view.at, view.wires.length - listRows)),
  });
  const searching = (view: Viewpoint, query: string): Viewpoint => {
    const wires = query === view.query ? view.wires : search(query);
    // Clearing a search keeps the cursor on the route that was found.
    const at = query === '' || wires === view.wires ? Math.max(0, wires.indexOf(view.wires[view.at] as Wire)) : 0;
    return { ...view, query, wires, at };
  };
  const onPress = (view: Viewpoint, press: Press): Viewpoint => {
    const { name } = press;
    const { mode, query, wires, at } = view;
    if (mode === 'search') {
      if (name === 'escape' || name === 'enter')
        return { ...searching(view, name === 'enter' ? query : ''), mode: 'browse' };
      if (press.text || name === 'backspace' || name === 'clear') return searching(view, edited(query, press));
    } else if (name === 'q' || (name === 'escape' && mode === 'browse' && query === '')) ending.done();
    else if (mode === 'open') {
      if (['escape', 'left', 'enter', 'backspace'].includes(name)) return { ...view, mode: 'browse' };
      return { ...view, scroll: moved(view.scroll, detailOf(wires[at]).length - (rows - 3) + 1, rows - 4, press) };
    } else if (name === '/') return { ...view, mode: 'search' };
    else if (name === 'escape') return searching(view, '');
    else if ((name === 'enter' || name === 'right') && wires[at]) return { ...view, mode: 'open', scroll: 0 };
    return { ...view, at: moved(at, wires.length, listRows, press) };
  };
  const start: Viewpoint = { mode: 'browse', query: '', wires: all, at: 0, first: 0, scroll: 0 };
  const { mode, query, wires, at, first, scroll } = inView(
    useKeys(start, (view, press) => inView(onPress(view, press))),
  );
  const columns = useMemo(
    () => columnsFor(wires, Math.max(30, width - 2 - (live ? LIVE_WIDTH : 0))),
    [wires, width, live],
  );
  const selected = wires[at];

  if (mode === 'open' && selected) {
    const detail = detailOf(selected);
    const top = Math.max(0, Math.min(scroll, detail.length - (rows - 3)));
    const more =
      detail.length > rows - 3 ? style.dim(`  lines ${top + 1} to ${top + rows - 3} of ${detail.length}`) : '';
    return (
      <Page
        lines={[style.bold(style.cyan(`route.${selected.route.name}`)), '', ...detail.slice(top)]}
        footer={[
          keyHints([
            ['↑↓', 'scroll'],
            ['esc', 'back'],
            ['q', 'quit'],
          ]) + more,
        ]}
      />
    );
  }

  const drawing = drawWires(wires, columns, style, { first, count: listRows, selected: at }).map((line, offset) => {
    const { route } = wires[first + offset] as Wire;
    return `${first + offset === at ? style.cyan('❯') : ' '} ${line}${live ? `  ${liveCell(route, live, style)}` : ''}`;
  });
  const state = live ? `${style.green('●')} revision ${live.daemon.serial}` : seen ? style.dim('○ not running') : '';
  const loops = routeMap.cycles.length > 0 ? `, ${style.magenta(counted(routeMap.cycles.length, 'loop'))}` : '';
  const nothing =
    all.length === 0 ? '  There are no routes yet. Add one with "orgloop add route".' : '  No route matches.';
  const preview = !selected ? [] : rows >= TALL ? detailOf(selected) : routeSummary(selected, routeMap);
  const title = selected ? `── ${selected.route.name} ` : '';
  const position = selected ? ` ${at + 1} of ${wires.length} ──` : '';
  const entry = `${style.cyan('/')}${oneLine(query)}${mode === 'search' ? style.inverse(' ') : ''}  `;
  const keys: [string, string][] =
    mode === 'search'
      ? [
          ['enter', 'keep'],
          ['esc', 'clear'],
        ]
      : [['↑↓', 'move'], ['enter', 'open'], query ? ['esc', 'clear'] : ['/', 'search'], ['q', 'quit']];
  return (
    <Page
      lines={[
        `${routeMapHeadline(routeMap, style)}${loops}  ${state}`,
        '',
        ...(selected ? [style.dim(`  ${graphHeading(columns)}${live ? '  LIVE' : ''}`), ...drawing] : [nothing]),
        ...(query ? [] : unwired.map((line) => `  ${line}`)),
      ]}
      footer={[
        style.dim(title.padEnd(width - position.length, '─') + position),
        ...Array.from({ length: previewRows }, (_, row) => preview[row] ?? ''),
        `${mode === 'search' || query ? entry : ''}${keyHints(keys)}`,
      ]}
    />
  );
}

/** Finds the wires that have every word of a query in their names, conditions or description. */
function searcher(wires: Wire[]): (query: string) => Wire[] {
  let texts: string[] | undefined;
  const textOf = ({ source, route, actor, returnsTo }: Wire): string =>
    [
      source,
      route.name,
      actor,
      route.transforms?.map(({ ref }) => ref),
      route.wake?.mode,
      conditionsOf(route.when),
      route.description,
      returnsTo && 'loop',
    ]
      .join(' ')
      .toLowerCase();
  return (query) => {
    texts ??= wires.map(textOf);
    const words = query.toLowerCase().split(/\s+/);
    return wires.filter((_, index) => words.every((word) => texts?.[index]?.includes(word)));
  };
}

/** A route in three lines. */
function routeSummary({ route }: Wire, { cycles }: RouteMap): string[] {
  const cycle = cycles.find(({ routes }) => routes.includes(route.name));
  const facts: [string, string | undefined][] = [
    ['When', conditionsOf(route.when).join(', ').replaceAll(',   or', ' or')],
    ['Loop', cycle && ringOf(cycle)],
    ['Wake', wakeOf(route.wake).join(', ')],
    ['Prompt', route.with && pathsOf(route.with.prompt_file).join(', ')],
    ['About', route.description],
  ];
  return facts.flatMap(([label, text]) => (text ? `${style.bold(label.padEnd(8))}${oneLine(text)}` : []));
}
