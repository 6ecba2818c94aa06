import type { ReactElement } from 'react';
import { oneLine } from '../../base/text';
import type { TopFrame } from '../../services/health/top';
import { type Panel, perSecond, topHeadline, topPanels, totalOf } from '../health/top';
import { wrap } from '../layout/wrap';
import { moved, useKeys } from './keys';
import { type Ending, type Feed, keyHints, Page, style, useFeed, useSize } from './kit';

type Update = TopFrame | { lost: string };
export type Watch = Feed<Update>;

interface Seen {
  frame?: TopFrame;
  lost?: string;
  /** Events received and wakes delivered, per second. */
  history: [number, number][];
}

/** `zoom` is the title of the panel that has the whole screen, if one has. */
interface Viewpoint {
  zoom?: string;
  scroll: number;
  frozen?: Seen;
}

const BARS = '▁▂▃▄▅▆▇█';
const HISTORY = 300;

function remember(seen: Seen | undefined, update: Update): Seen {
  const history = seen?.history ?? [];
  if ('lost' in update) return { ...seen, history, lost: update.lost };
  const { sources, actors } = update.rates;
  return { frame: update, history: [...history.slice(-HISTORY), [totalOf(sources), totalOf(actors)]] };
}

export function Top({ watch, ending }: { watch: Watch; ending: Ending<void> }): ReactElement {
  const live = useFeed(watch, remember, ending.fail);
  const { columns, rows } = useSize();
  const panelRows = rows - 4;
  // A panel that has the whole screen has room for the ends of its lines.
  const panelsOf = (seen: Seen | undefined, zoom: string | undefined): Panel[] =>
    (seen?.frame ? topPanels(seen.frame, style, zoom ? undefined : columns) : []).map(({ title, lines }) => ({
      title,
      lines: title === zoom ? wrap(lines.join('\n'), columns).split('\n') : lines,
    }));
  const { zoom, scroll, frozen } = useKeys<Viewpoint>({ scroll: 0 }, (view, press) => {
    const { name } = press;
    if (name === 'q' || (name === 'escape' && !view.zoom)) ending.done();
    if (name === 'p' || name === ' ') return { ...view, frozen: view.frozen ? undefined : live };
    const panels = panelsOf(view.frozen ?? live, view.zoom);
    const at = panels.findIndex(({ title }) => title === view.zoom);
    if (name === 'escape' || name === 'tab')
      return { ...view, zoom: name === 'tab' ? panels[at + 1]?.title : undefined, scroll: 0 };
    return {
      ...view,
      scroll: moved(view.scroll, (panels[at]?.lines.length ?? 0) - panelRows + 3, panelRows - 2, press),
    };
  });

  const { frame, lost, history = [] } = frozen ?? live ?? {};
  const panels = panelsOf(frozen ?? live, zoom);
  const zoomed = panels.find(({ title }) => title === zoom);
  const graph = (label: string, side: 0 | 1): string => {
    const points = history.slice(-Math.max(1, columns - 19)).map((point) => point[side]);
    const top = Math.max(1, ...points);
    const bars = points.map((value) => BARS[Math.ceil((value / top) * (BARS.length - 1))]).join('');
    return `${style.dim(label.padEnd(10))}${perSecond(points.at(-1) ?? 0).padStart(7)}  ${style.cyan(bars)}`;
  };
  const headline = lost
    ? `${style.red(`○ ${oneLine(lost)}.`)} Waiting for it; below is the last that it said.`
    : frame
      ? `${topHeadline(frame, style)}${frozen ? `  ${style.inverse(' frozen ')}` : ''}`
      : 'Connecting…';
  const keys: [string, string][] = [
    ['q', 'quit'],
    ['tab', 'next panel'],
    ['p', frozen ? 'go on' : 'freeze'],
  ];
  return (
    <Page
      lines={[
        headline,
        graph('received', 0),
        graph('delivered', 1),
        ...fit(zoomed ? [zoomed] : panels, panelRows, columns, zoomed ? scroll : 0),
      ]}
      footer={[keyHints(zoomed ? [...keys, ['↑↓', 'scroll'], ['esc', 'all panels']] : keys)]}
    />
  );
}

/** Gives the rows to the panels one at a time, so that a long one never pushes another off the screen. */
function fit(all: readonly Panel[], rows: number, columns: number, scroll: number): string[] {
  // A panel with only its title would be of no use, so it is left out. Tab still reaches it.
  const panels = all.slice(0, Math.max(1, Math.floor(rows / 3)));
  const shares = panels.map(() => 0);
  for (let left = rows - 2 * panels.length, dealt = true; left > 0 && dealt; ) {
    dealt = false;
    for (const [index, { lines }] of panels.entries()) {
      if (left === 0 || shares[index] === lines.length) continue;
      shares[index] = (shares[index] ?? 0) + 1;
      left--;
      dealt = true;
    }
  }
  return panels.flatMap(({ title, lines }, index) => {
    const share = shares[index] ?? 0;
    const part =
      share < lines.length ? ` ${scroll > 0 ? `${scroll + 1} to ` : ''}${scroll + share} of ${lines.length}` : '';
    const rule = part.padStart(columns - title.length - 1, '─');
    return ['', `${style.bold(title)} ${style.dim(rule)}`, ...lines.slice(scroll, scroll + share)];
  });
}
