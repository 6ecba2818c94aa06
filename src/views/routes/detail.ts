// All that there is to say about one route, with what the daemon has made of it.

import { stringifyJson } from '../../base/json';
import { counted, oneLine, visible } from '../../base/text';
import { DEFAULTS } from '../../graph/defaults';
import { findNode, type Graph, pathsOf } from '../../graph/graph';
import { QUEUE_STATES } from '../../graph/records';
import type { RouteSpec, StepSpec } from '../../graph/specs';
import { sameValue } from '../../plan/equal';
import type { LiveRoutes } from '../../services/health/top';
import type { RouteMap } from '../../services/project/routes';
import { paintState } from '../events/events';
import { HealthRows } from '../health/rows';
import { perSecond } from '../health/top';
import { table } from '../layout/table';
import { relative } from '../layout/time';
import type { Style } from '../layout/view';
import { boundsOf, ringOf } from '../project/cycles';

const WAKE_MODES = {
  each: 'one wake for each event',
  batch: 'events that come close together share a wake',
  digest: 'events wait for the schedule, or for "orgloop run"',
};

/** The route's live state in a word or two, the most pressing first. */
export function liveCell(route: RouteSpec, { applied, daemon, stored }: LiveRoutes, style: Style): string {
  const running = findNode(applied, 'route', route.name);
  if (!sameValue(route, running)) return style.yellow(running ? 'edited' : 'not applied');
  const { paused, routes } = stored.backlog;
  if (paused.includes(`route.${route.name}`) || paused.includes(`actor.${route.then.actor}`))
    return style.yellow('paused');
  const backlog = routes.find((each) => each.route === route.name);
  const state = (['dead', 'held', 'unapproved', 'queued', 'waiting'] as const).find((each) => backlog?.[each]);
  if (state) return `${backlog?.[state]} ${paintState(state, style)}`;
  return style.dim(`${daemon.routes.find(({ name }) => name === route.name)?.matched ?? 0} in`);
}

/** Lines of any length, in two columns. */
export function routeDetail(
  route: RouteSpec,
  { graph, cycles }: RouteMap,
  live: LiveRoutes | undefined,
  style: Style,
): string[] {
  const { name, when, transforms = [], then, wake: { mode, ...timing } = {} } = route;
  const { source, filter = {}, ...conditions } = when;
  const prompt = route.with?.prompt_file;
  const pairs = (values: object = {}): string[] =>
    Object.entries(values).flatMap(([key, value]) =>
      value === undefined ? [] : `${style.dim(`${oneLine(key)}:`)} ${valueText(value)}`,
    );
  const conditionLines = Object.entries(filter).map(
    ([path, wanted]) =>
      `${oneLine(path)} ${style.dim('is')} ${[wanted]
        .flat()
        .map((each) => oneLine(stringifyJson(each)))
        .join(style.dim(' or '))}`,
  );
  const step = ({ ref, config, on_error }: StepSpec, index: number): string[] => {
    const { plugin, script, ...defined } = findNode(graph, 'transform', ref) ?? {};
    const own = defined as { config?: object; on_error?: string };
    const settings = {
      script: script?.path,
      ...own.config,
      ...config,
      on_error: on_error ?? own.on_error ?? (plugin === 'filter' ? 'drop' : DEFAULTS.on_error),
    };
    return [
      `${index + 1}. ${style.blue(ref)} ${style.dim(oneLine(plugin ?? ''))}`,
      ...pairs(settings).map((line) => `   ${line}`),
    ];
  };
  const sections: Record<string, string[]> = {
    About: route.description ? [oneLine(route.description, 1000)] : [],
    Live: live ? liveLines(route, graph, live, style) : [style.dim('The daemon is not running.')],
    When: [...pairs({ source, ...conditions }), ...conditionLines],
    Transforms: transforms.flatMap(step),
    Wake: [`${style.yellow(mode ?? 'each')} ${style.dim(`(${WAKE_MODES[mode ?? 'each']})`)}`, ...pairs(timing)],
    Actor: [
      `${style.bold(then.actor)} ${style.dim(oneLine(findNode(graph, 'actor', then.actor)?.plugin ?? ''))}`,
      ...pairs({ ...then.config, ...then.delivery }),
    ],
    Loop: cycles
      .filter(({ routes }) => routes.includes(name))
      .flatMap((cycle) => [style.magenta(ringOf(cycle)), style.dim(boundsOf(cycle))]),
    Prompt: prompt ? [style.cyan(oneLine(pathsOf(prompt).join(', ')))] : [],
  };
  const rows = Object.entries(sections).flatMap(([title, lines]) =>
    lines.map((line, index) => [index === 0 ? style.bold(title) : '', line]),
  );
  const text = prompt ? (graph.files[prompt.digest] ?? '').trimEnd().split(/\r?\n/) : [];
  return [...table(rows), ...text.map((line) => `  ${style.dim('│')} ${visible(line).replaceAll('\t', '  ')}`)];
}

function liveLines(
  route: RouteSpec,
  graph: Graph,
  { applied, daemon, stored, health, rates }: LiveRoutes,
  style: Style,
): string[] {
  const { name, then } = route;
  const running = findNode(applied, 'route', name);
  if (!running) return [style.yellow('It has not been applied. See "orgloop plan".')];
  const { now, serial } = daemon;
  const { matched = 0, dropped = 0, wakes = 0, lastMatchAt } = daemon.routes.find((each) => each.name === name) ?? {};
  const rows = new HealthRows(health, now, style);
  const backlog = stored.backlog.routes.find(
    (each) => each.route === name && QUEUE_STATES.some((state) => each[state] > 0),
  );
  const actor = daemon.actors.find((each) => each.name === then.actor);
  const isEdited = (transform: StepSpec): boolean =>
    !sameValue(findNode(graph, 'transform', transform.ref), findNode(applied, 'transform', transform.ref));
  const recent =
    lastMatchAt === undefined
      ? ''
      : style.dim(` (${perSecond(rates.routes[name] ?? 0)}, last ${relative(lastMatchAt, now)})`);
  return [
    (!sameValue(route, running) || route.transforms?.some(isEdited)) &&
      style.yellow(`Edited since revision ${serial}, which these counts are from.`),
    `${matched} matched, ${dropped} dropped, ${counted(wakes, 'wake')}${recent}`,
    backlog
      ? rows.backlog(backlog).slice(1).filter(Boolean).join(', ')
      : rows.isPaused(`route.${name}`) && paintState('paused', style),
    actor && `${actor.name}: ${rows.actor(actor).slice(2).join(', ')}`,
  ].filter((line) => typeof line === 'string');
}

function valueText(value: unknown): string {
  const isWords = [value].flat().every((each) => typeof each === 'string' && each !== '');
  const text = isWords ? [value].flat().join(', ') : stringifyJson(value);
  // The graph holds a digest in place of a secret that is written in the YAML.
  return oneLine(text.replace(/\$\{literal\.[0-9a-f]+\}/g, '(sensitive)'), 2000);
}
