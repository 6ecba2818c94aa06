import { isoOrNull } from '../../base/clock';
import { counted, oneLine } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { SourceHealth } from '../../control/api';
import { nameText } from '../../plan/renames';
import type { StatusResult } from '../../services/health/status';
import { eventRow } from '../events/events';
import { type Block, grid, notice, section } from '../layout/blocks';
import type { ReportView, Style } from '../layout/view';
import { runningRow } from '../runs/figures';
import { detailOf, subjectOf, wordsOf } from './findings';
import { healthJson, storedJson } from './json';
import { HealthRows, LEVELS } from './rows';

const ROWS_SHOWN = 20;

export const statusView: ReportView<StatusResult> = {
  report(result, style) {
    const { now, daemon, stored, health } = result;
    const rows = new HealthRows(health, now, style);
    const panel = (title: string, lines: string[][]): Block[] => {
      const rest = lines.length > ROWS_SHOWN ? [style.dim(`and ${lines.length - ROWS_SHOWN} more; see --json`)] : [];
      return lines.length === 0 ? [] : ['', section(title, [grid(lines.slice(0, ROWS_SHOWN)), ...rest])];
    };
    const needs = rows.pressing.map((finding) => {
      const words = wordsOf(finding, now);
      return [subjectOf(finding), `${rows.paint(finding, oneLine(detailOf(words), 300))}\n${style.cyan(words.fix)}`];
    });
    const nodes = daemon && daemon.nodes.length > 1 ? daemon.nodes : [];
    const sources = rows.worstFirst('source', daemon?.sources ?? []);
    const actors = rows.worstFirst('actor', daemon?.actors ?? []);
    const { unrouted = 0, routes = [] } = stored?.backlog ?? {};
    const unfinished = routes.map((route) => rows.backlog(route));
    if (unrouted > 0) unfinished.unshift(['not routed yet', counted(unrouted, 'event')]);
    return [
      headline(result, style),
      ...panel('Needs you', needs),
      ...panel(
        'Nodes',
        nodes.map((node) => rows.node(node)),
      ),
      ...panel(
        'Sources',
        sources.map((source) => rows.source(source)),
      ),
      ...panel(
        'Actors',
        actors.map((actor) => rows.actor(actor, stored?.lastDay)),
      ),
      ...panel(
        'Running',
        (stored?.runs ?? []).map((run) => runningRow(run, now, style)),
      ),
      ...panel('Unfinished', unfinished),
      ...panel(
        'Recent events',
        (stored?.recent ?? []).map((record) => eventRow(record, now, style)),
      ),
    ];
  },

  json({ now, daemon, stored, health }) {
    const shared = { ...healthJson(health, now), ...(stored && storedJson(stored)) };
    if (!daemon) return { running: false, ...shared };
    const { project, projectDir, counts, startedAt, hookUrl } = daemon;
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
      ...shared,
      ...daemon,
    };
  },
};

function headline({ now, daemon, stored, health }: StatusResult, style: Style): Block {
  if (!daemon) {
    const next = stored?.serial
      ? `"orgloop start --resume" runs revision ${stored.serial} again.`
      : '"orgloop apply" starts it.';
    return notice('warning', [`${style.yellow('○')} The daemon is not running. ${next}`], 'status');
  }
  const { serial, pid, startedAt, hookUrl, counts } = daemon;
  const { tone, colour, words } = LEVELS[health.level];
  const nodes = Object.entries(counts).map(([kind, count]) => counted(count, kind.slice(0, -1)));
  const doing = daemon.stopping ? 'will stop once its runs have ended' : `is running revision ${serial}`;
  const running = `${doing}${words ? `, but ${words}` : ''}`;
  const lines = [
    `${style[colour]('●')} ${style.bold(oneLine(nameText(daemon)))} ${running} (pid ${pid}, up ${describeDuration(now - startedAt)})`,
    style.dim(`  ${nodes.join(', ')}`),
    style.dim(`  ${hookUrl ? `Listening on ${hookUrl}` : 'Waiting for an apply'}`),
  ];
  return notice(tone, lines, 'status');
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
