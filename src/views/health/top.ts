import { oneLine } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { TopFrame } from '../../services/health/top';
import { eventRow } from '../events/events';
import { section } from '../layout/blocks';
import { table } from '../layout/table';
import type { Style, View } from '../layout/view';
import { actorRow, alarmsOf, backlogRow, nodeRow, sourceRow } from './status';

export interface Panel {
  title: string;
  lines: string[];
}

const NO_BACKLOG = { pending: 0, held: 0, waiting: 0, queued: 0, dead: 0 };

export function totalOf(rates: Record<string, number>): number {
  return Object.values(rates).reduce((sum, rate) => sum + rate, 0);
}

export function perSecond(rate: number): string {
  return `${rate > 0 && rate < 10 ? rate.toFixed(1) : Math.round(rate)}/s`;
}

export function topHeadline({ daemon }: TopFrame, style: Style): string {
  const { project, serial, now, startedAt } = daemon;
  const trouble = alarmsOf(daemon, style).length > 0 ? `  ${style.red('in trouble')}` : '';
  return `${style.bold(oneLine(project))}  revision ${serial}  ${style.dim(`up ${describeDuration(now - startedAt)}`)}${trouble}`;
}

/** In each panel the failing come first, then the busiest. */
export function topPanels({ daemon, stored, rates }: TopFrame, style: Style): Panel[] {
  const { now } = daemon;
  const paused = new Set<string>(stored.backlog.paused);
  const rated = <T extends { name: string; lastError?: string }>(
    items: T[],
    byName: Record<string, number>,
    row: (item: T) => string[],
  ): string[] =>
    table(
      items
        .toSorted(
          (a, b) => Number(!a.lastError) - Number(!b.lastError) || (byName[b.name] ?? 0) - (byName[a.name] ?? 0),
        )
        .map((item) => [style.cyan(perSecond(byName[item.name] ?? 0).padStart(7)), ...row(item)]),
    );
  const backlogs = new Map(stored.backlog.routes.map((each) => [each.route, each]));
  const activity = new Map(daemon.routes.map((each) => [each.name, each]));
  const routeRow = ({ name }: { name: string }): string[] => {
    const { matched = 0, dropped = 0, wakes = 0 } = activity.get(name) ?? {};
    const [, ...unfinished] = backlogRow(backlogs.get(name) ?? { route: name, ...NO_BACKLOG }, paused, now, style);
    return [name, style.dim(`${matched} in, ${dropped} dropped, ${wakes} out`), unfinished.filter(Boolean).join(', ')];
  };
  const routes = [...new Set([...backlogs.keys(), ...activity.keys()])].map((name) => ({ name }));
  return [
    { title: 'Daemon', lines: alarmsOf(daemon, style).map((alarm) => `  ${alarm}`) },
    {
      title: 'Nodes',
      lines:
        daemon.store === 'postgres'
          ? table(
              daemon.nodes.map((node) => nodeRow(node, now, style)),
              '  ',
            )
          : [],
    },
    { title: 'Sources', lines: rated(daemon.sources, rates.sources, (source) => sourceRow(source, now, style)) },
    { title: 'Routes', lines: rated(routes, rates.routes, routeRow) },
    { title: 'Actors', lines: rated(daemon.actors, rates.actors, (actor) => actorRow(actor, paused, now, style)) },
    {
      title: 'Recent events',
      lines: table(
        stored.recent.map((record) => eventRow(record, now, style)),
        '  ',
      ),
    },
  ].filter(({ lines }) => lines.length > 0);
}

export const topView: View<TopFrame> = {
  report: (frame, style) => [
    topHeadline(frame, style),
    ...topPanels(frame, style).flatMap(({ title, lines }) => ['', section(title, []), ...lines]),
  ],
};
