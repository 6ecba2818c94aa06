import { useInput } from 'ink';
import { type ReactElement, useEffect, useState } from 'react';
import type { TopFrame } from '../../services/top';
import { type Panel, perSecond, topHeadline, topPanels, totalOf } from '../top';
import { type Ending, Lines, moved, Page, style, usePageRows, useSize } from './kit';

export type Watch = (signal: AbortSignal) => AsyncIterable<TopFrame>;

const BARS = '▁▂▃▄▅▆▇█';
const HISTORY = 200;
const HEADER_ROWS = 3;

export function Top({ watch, ending }: { watch: Watch; ending: Ending<void> }): ReactElement {
  const [{ frame, history }, setFeed] = useState<{ frame?: TopFrame; history: [number, number][] }>({ history: [] });
  const [frozen, setFrozen] = useState<TopFrame>();
  // -1 shows every panel; any other number gives that one the whole screen.
  const [{ zoom, scroll }, setView] = useState({ zoom: -1, scroll: 0 });
  const [{ columns }, rows] = [useSize(), usePageRows() - HEADER_ROWS];

  useEffect(() => {
    const stop = new AbortController();
    (async () => {
      for await (const next of watch(stop.signal)) {
        const point: [number, number] = [totalOf(next.rates.sources), totalOf(next.rates.actors)];
        setFeed((feed) => ({ frame: next, history: [...feed.history.slice(-HISTORY), point] }));
      }
    })().catch(ending.fail);
    return () => stop.abort();
  }, [watch, ending]);

  const shown = frozen ?? frame;
  const panels = shown ? topPanels(shown, style) : [];
  const zoomed = panels[zoom];
  useInput((input, key) => {
    if (input === 'q' || (key.escape && !zoomed)) ending.done();
    else if (input === 'p' || input === ' ') setFrozen(frozen ? undefined : frame);
    else if (key.escape || key.tab) setView({ zoom: key.tab && zoom + 1 < panels.length ? zoom + 1 : -1, scroll: 0 });
    else if (zoomed)
      setView({ zoom, scroll: moved(scroll, zoomed.lines.length - rows + 3, rows, input, key) ?? scroll });
  });

  const graph = (label: string, side: 0 | 1): string => {
    const points = history.slice(-Math.max(1, columns - 20)).map((point) => point[side]);
    const top = Math.max(1, ...points);
    const bars = points.map((value) => BARS[Math.ceil((value / top) * (BARS.length - 1))]).join('');
    return `${style.dim(label.padEnd(10))}${perSecond(points.at(-1) ?? 0).padStart(7)}  ${style.cyan(bars)}`;
  };
  const keys: [string, string][] = [
    ['q', 'quit'],
    ['tab', 'next panel'],
    ['p', frozen ? 'go on' : 'freeze'],
  ];
  return (
    <Page keys={zoomed ? [...keys, ['↑↓', 'scroll'], ['esc', 'all panels']] : keys}>
      <Lines
        lines={shown ? [topHeadline(shown, style), graph('received', 0), graph('delivered', 1)] : ['Connecting…']}
      />
      <Lines lines={fit(zoomed ? [{ ...zoomed, lines: zoomed.lines.slice(scroll) }] : panels, rows)} />
    </Page>
  );
}

/** Deals the rows out to the panels in turn, so that a long one never pushes another off the screen. */
function fit(panels: readonly Panel[], rows: number): string[] {
  const shares = panels.map(() => 0);
  for (let left = rows - 2 * panels.length, dealt = true; left > 0 && dealt; ) {
    dealt = false;
    for (const [index, { lines }] of panels.entries()) {
      if (left === 0 || shares[index] === lines.length) continue;
      [shares[index], left, dealt] = [(shares[index] ?? 0) + 1, left - 1, true];
    }
  }
  return panels.flatMap(({ title, lines }, index) => {
    const share = shares[index] ?? 0;
    return [
      '',
      style.bold(title) + (share < lines.length ? style.dim(`  ${share} of ${lines.length}`) : ''),
      ...lines.slice(0, share),
    ];
  });
}
