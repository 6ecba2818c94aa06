import { oneLine } from '../../base/text';
import { describeDuration } from '../../base/units';
import { nameText } from '../../plan/renames';
import type { TopFrame } from '../../services/health/top';
import { section } from '../layout/blocks';
import { withNamesFitted } from '../layout/names';
import { table } from '../layout/table';
import type { Style, View } from '../layout/view';
import { runningRow } from '../runs/figures';
import { findingLine } from './findings';
import { healthJson, storedJson } from './json';
import { recentEventLines } from './recent-events';
import { HealthRows, LEVELS } from './rows';

export interface Panel {
  title: string;
  lines: string[];
}

const NO_BACKLOG = { pending: 0, held: 0, waiting: 0, unapproved: 0, queued: 0, dead: 0 };

export function totalOf(rates: Record<string, number>): number {
  return Object.values(rates).reduce((sum, rate) => sum + rate, 0);
}

export function perSecond(rate: number): string {
  return `${rate > 0 && rate < 10 ? rate.toFixed(1) : Math.round(rate)}/s`;
}

export function topHeadline({ daemon, health }: TopFrame, style: Style): string {
  const { serial, now, startedAt } = daemon;
  const { colour, words } = LEVELS[health.level];
  const trouble = words ? `  ${style[colour](words)}` : '';
  return `${style.bold(oneLine(nameText(daemon)))}  revision ${serial}  ${style.dim(`up ${describeDuration(now - startedAt)}`)}${trouble}`;
}

/** In each panel the failing come first, then the busiest. Long names are shortened to fit `columns`. */
export function topPanels(
  { daemon, stored, health, rates }: TopFrame,
  style: Style,
  columns = Number.POSITIVE_INFINITY,
): Panel[] {
  const { now } = daemon;
  const rows = new HealthRows(health, now, style);
  const rated = <T extends { name: string }>(
    kind: 'source' | 'route' | 'actor',
    items: T[],
    row: (item: T) => string[],
  ): string[] => {
    const rateOf = ({ name }: T): number => rates[`${kind}s`][name] ?? 0;
    const busiestFirst = items.toSorted((a, b) => rateOf(b) - rateOf(a));
    const sorted = rows.worstFirst(kind, busiestFirst);
    const cells = sorted.map((item) => [style.cyan(perSecond(rateOf(item)).padStart(7)), ...row(item)]);
    return table(withNamesFitted(cells, 1, columns));
  };
  const backlogs = new Map(stored.backlog.routes.map((each) => [each.route, each]));
  const activity = new Map(daemon.routes.map((each) => [each.name, each]));
  const routeRow = ({ name }: { name: string }): string[] => {
    const { matched = 0, dropped = 0, wakes = 0 } = activity.get(name) ?? {};
    const [, ...unfinished] = rows.backlog(backlogs.get(name) ?? { route: name, ...NO_BACKLOG });
    return [name, style.dim(`${matched} in, ${dropped} dropped, ${wakes} out`), unfinished.filter(Boolean).join(', ')];
  };
  const routes = [...new Set([...backlogs.keys(), ...activity.keys()])].map((name) => ({ name }));
  const nodeRows = daemon.nodes.length > 1 ? daemon.nodes.map((node) => rows.node(node)) : [];
  return [
    {
      title: 'Needs you',
      lines: rows.pressing.map((finding) => `  ${rows.paint(finding, findingLine(finding, now))}`),
    },
    { title: 'Nodes', lines: table(nodeRows, '  ') },
    { title: 'Sources', lines: rated('source', daemon.sources, (source) => rows.source(source)) },
    { title: 'Routes', lines: rated('route', routes, routeRow) },
    { title: 'Actors', lines: rated('actor', daemon.actors, (actor) => rows.actor(actor, stored.lastDay)) },
    {
      title: 'Running',
      lines: table(
        stored.runs.map((run) => runningRow(run, now, style)),
        '  ',
      ),
    },
    { title: 'Recent events', lines: recentEventLines(stored.recent, now, style, columns) },
  ].filter(({ lines }) => lines.length > 0);
}

export const topView: View<TopFrame> = {
  report: (frame, style) => [
    topHeadline(frame, style),
    ...topPanels(frame, style).flatMap(({ title, lines }) => ['', section(title, []), ...lines]),
  ],
  json: ({ daemon, stored, health, rates }) => ({
    daemon,
    stored: storedJson(stored),
    ...healthJson(health, daemon.now),
    rates,
  }),
};
