import { isoOrNull } from '../../base/clock';
import { groupBy } from '../../base/collections';
import { counted, oneLine } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { ActorHealth, DaemonStatus, NodeStatus, SourceHealth } from '../../control/api';
import { QUEUE_STATES, type RouteBacklog } from '../../graph/records';
import type { StatusResult, StoredStatus } from '../../services/health/status';
import { eventRow, paintFate } from '../events/events';
import { eventJson } from '../events/json';
import { type Block, grid, notice, section } from '../layout/blocks';
import { relative } from '../layout/time';
import type { Style, View } from '../layout/view';
import { removedRouteAdvice } from '../queue/advice';
import { describeReason, worded } from '../reasons';

const ROWS_SHOWN = 20;
const ALARMS_SHOWN = 3;

export const statusView: View<StatusResult> = {
  report({ now, daemon, stored }, style) {
    const panel = (title: string, rows: string[][]): Block[] => {
      const rest = rows.length > ROWS_SHOWN ? [style.dim(`and ${rows.length - ROWS_SHOWN} more; see --json`)] : [];
      return rows.length === 0 ? [] : ['', section(title, [grid(rows.slice(0, ROWS_SHOWN)), ...rest])];
    };
    const paused = new Set<string>(stored?.backlog.paused);
    const nodes = daemon?.store === 'postgres' ? daemon.nodes : [];
    return [
      headline(now, daemon, stored, style),
      ...panel(
        'Nodes',
        nodes.map((node) => nodeRow(node, now, style)),
      ),
      ...panel(
        'Sources',
        troubledFirst(daemon?.sources, ({ failures, refused }) => failures + refused > 0).map((each) =>
          sourceRow(each, now, style),
        ),
      ),
      ...panel(
        'Actors',
        troubledFirst(daemon?.actors, ({ lastError }) => Boolean(lastError)).map((each) =>
          actorRow(each, paused, now, style),
        ),
      ),
      ...panel('Unfinished', [
        ...(stored?.backlog.unrouted ? [['not routed yet', counted(stored.backlog.unrouted, 'event')]] : []),
        ...(stored?.backlog.routes ?? []).map((each) => backlogRow(each, paused, now, style)),
      ]),
      ...panel('Needs you', stored ? attention(stored, style) : []),
      ...panel(
        'Recent events',
        (stored?.recent ?? []).map((record) => eventRow(record, now, style)),
      ),
    ];
  },

  json({ daemon, stored }) {
    const storedJson = stored && { ...stored, stuck: stored.stuck.map(worded), recent: stored.recent.map(eventJson) };
    if (!daemon) return { running: false, ...storedJson };
    const { project, projectDir, counts, now, startedAt, hookUrl } = daemon;
    const uptime_ms = now - startedAt;
    const { sources, routes, actors } = counts;
    return {
      running: true,
      uptime_ms,
      httpPort: hookUrl === undefined ? undefined : Number(new URL(hookUrl).port),
      modules: [
        {
          name: project,
          state: 'active',
          sources,
          routes,
          actors,
          uptime_ms,
          health: daemon.sources.map(moduleHealth),
        },
      ],
      moduleDirectories: { [project]: projectDir },
      ...storedJson,
      ...daemon,
    };
  },
};

function headline(
  now: number,
  daemon: DaemonStatus | undefined,
  stored: StoredStatus | undefined,
  style: Style,
): Block {
  if (!daemon) {
    const next = stored?.serial
      ? `"orgloop start --resume" runs revision ${stored.serial} again.`
      : '"orgloop apply" starts it.';
    return notice('warning', [`${style.yellow('○')} The daemon is not running. ${next}`], 'status');
  }
  const { project, serial, pid, startedAt, hookUrl, counts, misdirected } = daemon;
  const alarms = alarmsOf(daemon, style);
  const nodes = Object.entries(counts).map(([kind, count]) => counted(count, kind.slice(0, -1)));
  const lines = [
    `${alarms.length > 0 ? style.red('●') : style.green('●')} ${style.bold(oneLine(project))} is running revision ${serial}${alarms.length > 0 ? ', but in trouble' : ''} (pid ${pid}, up ${describeDuration(now - startedAt)})`,
    style.dim(`  ${nodes.join(', ')}`),
    style.dim(`  ${hookUrl ? `Listening on ${hookUrl}` : 'Waiting for an apply'}`),
    ...alarms.map((alarm) => `  ${alarm}`),
    ...(misdirected
      ? [
          style.yellow(
            `  ! ${counted(misdirected.count, 'request')} went astray, the last ${relative(misdirected.at, now)}: ${oneLine(misdirected.reason)}`,
          ),
        ]
      : []),
  ];
  return notice(alarms.length > 0 ? 'error' : 'success', lines, 'status');
}

/** What is wrong with the daemon itself, a line each. */
export function alarmsOf({ storeError, nodes, now }: DaemonStatus, style: Style): string[] {
  const faults = nodes.flatMap(({ id, faults = [] }) =>
    faults.map(({ what, error, since }) => {
      const where = nodes.length > 1 ? ` on ${id}` : '';
      return `${what}${where}, for ${describeDuration(now - since)} now: ${error}`;
    }),
  );
  const lines = [...(storeError ? [`Events are being refused, since the store fails: ${storeError}`] : []), ...faults];
  const rest = lines.length - ALARMS_SHOWN;
  return [...lines.slice(0, ALARMS_SHOWN), ...(rest > 0 ? [`and ${rest} more; see "orgloop doctor"`] : [])].map(
    (line) => style.red(`✗ ${oneLine(line, 500)}`),
  );
}

function troubledFirst<T>(items: readonly T[] | undefined, isTroubled: (item: T) => boolean): T[] {
  return (items ?? []).toSorted((a, b) => Number(isTroubled(b)) - Number(isTroubled(a)));
}

export function nodeRow(
  { id, serial, startedAt, storeError, problem }: NodeStatus,
  now: number,
  style: Style,
): string[] {
  return [
    oneLine(id),
    `revision ${serial}`,
    style.dim(`up ${describeDuration(now - startedAt)}`),
    style.red(oneLine(problem ?? storeError ?? '')),
  ];
}

export function sourceRow(source: SourceHealth, now: number, style: Style): string[] {
  const { name, plugin, status, events, lastEventAt, lastError, refused, lastRefusal } = source;
  const facts = [
    counted(events, 'event'),
    lastEventAt && `last ${relative(lastEventAt, now)}`,
    lastRefusal && style.yellow(`${refused} refused, last with ${oneLine(lastRefusal.reason)}`),
    lastError && style.red(oneLine(lastError)),
  ];
  return [name, style.dim(plugin), paintFate(status, style), facts.filter(Boolean).join(', ')];
}

export function actorRow(actor: ActorHealth, paused: ReadonlySet<string>, now: number, style: Style): string[] {
  const { name, plugin, delivered, inFlight, breakerOpen, blockedUntil, lastError } = actor;
  const health = breakerOpen ? style.red('breaker open') : paintFate(lastError ? 'degraded' : 'healthy', style);
  const facts = [
    `${delivered} delivered`,
    inFlight > 0 && `${inFlight} in flight`,
    blockedUntil && `next try ${relative(blockedUntil, now)}`,
    lastError && style.red(oneLine(lastError)),
  ];
  return [
    name,
    style.dim(plugin),
    paused.has(`actor.${name}`) ? paintFate('paused', style) : health,
    facts.filter(Boolean).join(', '),
  ];
}

export function backlogRow(backlog: RouteBacklog, paused: ReadonlySet<string>, now: number, style: Style): string[] {
  const { route, actor, oldestAt, dueAt, budgetFreeAt, startsFreeAt, waiting } = backlog;
  const counts = QUEUE_STATES.filter((state) => backlog[state] > 0).map(
    (state) => `${backlog[state]} ${paintFate(state, style)}`,
  );
  const next =
    dueAt === undefined ? `until "orgloop run ${route}"` : `next wake ${relative(Math.max(dueAt, now), now)}`;
  const freeAt = startsFreeAt ?? (waiting > 0 && budgetFreeAt);
  const facts = [
    paused.has(`route.${route}`) && paintFate('paused', style),
    oldestAt && `oldest ${relative(oldestAt, now)}`,
    freeAt ? `budget spent, free ${relative(freeAt, now)}` : waiting > 0 && next,
  ];
  return [`${route} → ${actor}`, counts.join(', '), facts.filter(Boolean).join(', ')];
}

function attention({ stuck, backlog }: StoredStatus, style: Style): string[][] {
  const stuckRows = [...groupBy(stuck, ({ route, state }) => `${state} ${route}`).values()].flatMap(([first]) => {
    if (!first) return [];
    const { route, state, reason } = first;
    const fix =
      state === 'held' && backlog.routes.some((each) => each.route === route && each.stranded)
        ? removedRouteAdvice(route)
        : `orgloop queue ${state === 'dead' ? 'retry' : 'release'} --route ${route}`;
    return [
      [route, `${paintFate(state, style)}: ${oneLine(reason ? describeReason(reason) : '', 160)}`],
      ['', style.cyan(fix)],
    ];
  });
  return [
    ...stuckRows,
    ...backlog.paused.map((address) => [
      address,
      `${paintFate('paused', style)}: ${style.cyan(`orgloop resume ${address}`)}`,
    ]),
  ];
}

/** A source as OrgLoop 0.7.9's `status --json` has it. */
function moduleHealth({ name, status, lastGoodPollAt, lastPollAt, failures, lastError, events }: SourceHealth): object {
  return {
    sourceId: name,
    status,
    lastSuccessfulPoll: isoOrNull(lastGoodPollAt),
    lastPollAttempt: isoOrNull(lastPollAt),
    consecutiveErrors: failures,
    lastError: lastError ?? null,
    totalEventsEmitted: events,
    circuitOpen: status === 'unhealthy',
  };
}
