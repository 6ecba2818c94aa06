import { counted, oneLine, visible } from '../base/text';
import { describeDuration } from '../base/units';
import type { OutcomeRecord, StepRecord, WakeRecord } from '../graph/records';
import type { RouteStory, Story } from '../services/why';
import { fateOf, kindOfEvent, paintFate } from './events';
import { table } from './table';
import { localTime, relative } from './time';
import type { Style, View } from './view';

const TRIES_SHOWN = 5;
const OUTPUT_LINES = 5;

export const whyView: View<Story> = {
  folds: true,
  text(story, style) {
    const { record, routes, omitted, now, running } = story;
    const { event, at, source, serial } = record;
    const routed =
      serial === undefined
        ? `not routed yet${running ? '' : ', since the daemon is not running'}`
        : `routed by revision ${serial}`;
    const none =
      serial !== undefined && routes.length === 0 ? ['', `No route listened to ${source} in that revision.`] : [];
    return [
      `${style.bold(oneLine(event.id))}  ${kindOfEvent(record)} from ${source}${event.provenance.verified ? ', signature verified' : ''}`,
      style.dim(`Received ${localTime(at)} (${relative(at, now)}), ${routed}`),
      ...none,
      ...routes.flatMap((route) => ['', ...routeLines(route, now, style)]),
      ...(omitted > 0
        ? ['', style.dim(`${counted(omitted, 'more route')} did not match; name one with --route.`)]
        : []),
      ...traceLines(story, style),
      ...afterwords(story, style),
    ].join('\n');
  },
};

function afterwords({ newer, lastMatch, clues, routes, record, now }: Story, style: Style): string[] {
  const names = oneLine(newer.join(', '));
  const fate = lastMatch?.outcomes.find(({ route }) => route === routes[0]?.route);
  const lines = [
    ...(lastMatch && fate
      ? [
          `It last matched ${oneLine(lastMatch.event.id)}, ${relative(lastMatch.at, now)}: ${paintFate(fateOf(fate), style)}`,
        ]
      : []),
    ...(newer.length > 0
      ? [
          style.yellow(
            `! The YAML has routes from this source that revision ${record.serial} lacks: ${names}. "orgloop plan" shows whether they are applied.`,
          ),
        ]
      : []),
    ...clues.map((clue) => style.yellow(`! ${oneLine(clue, 1000)}`)),
  ];
  return lines.length > 0 ? ['', ...lines] : [];
}

function routeLines(story: RouteStory, now: number, style: Style): string[] {
  const { route, actor, place, outcome, editedSince, obstacle } = story;
  const fate = outcome ? fateOf(outcome) : 'no match';
  const mark = ['delivered', 'drained'].includes(fate)
    ? style.green('✓')
    : ['queued', 'waiting', 'pending'].includes(fate)
      ? style.yellow('…')
      : style.red('✗');
  const details = outcome ? outcomeLines(outcome, now, style) : missLines(story, style);
  if (obstacle)
    details.push(
      style.yellow(
        `Waiting: ${oneLine(obstacle.reason)}${obstacle.until ? `; next ${relative(obstacle.until, now)}` : ''}`,
      ),
    );
  if (editedSince)
    details.push(style.dim('The YAML has changed since that revision; "orgloop plan" shows whether that is applied.'));
  return [
    `${mark} ${style.bold(route)} → ${actor}  ${paintFate(fate, style)}${place ? `  ${style.dim(place)}` : ''}`,
    ...details.map((line) => `    ${line}`),
  ];
}

function missLines({ misses }: RouteStory, style: Style): string[] {
  if (misses.length === 0)
    return ['It would match with the variables as they are here, so the daemon had other values.'];
  return misses.flatMap(({ description, place, hint }) => [
    description + (place ? `  ${style.dim(place)}` : ''),
    ...(hint ? [style.cyan(hint)] : []),
  ]);
}

function outcomeLines({ route, state, reason, steps, key, wake }: OutcomeRecord, now: number, style: Style): string[] {
  const lines = table(steps.map((step) => stepRow(step, style)));
  const isTold = reason?.startsWith(`${steps.at(-1)?.transform}: `);
  if (reason !== undefined && !isTold) lines.push(oneLine(reason, 1000));
  if (state === 'waiting' && key !== undefined) lines.push(`In the group with the key ${oneLine(key)}`);
  if (reason?.startsWith('own output'))
    lines.push(style.cyan('A route takes its own output only with when.include_own.'));
  if (state === 'held') lines.push(style.cyan(`Send it on with: orgloop queue release --route ${route}`));
  return wake ? [...lines, ...wakeLines(wake, now, style)] : lines;
}

function stepRow({ transform, action, reason = '', failed }: StepRecord, style: Style): string[] {
  const decision = failed
    ? style.yellow(`failed, so ${action} (on_error)`)
    : action === 'pass'
      ? style.green(action)
      : style.red(action);
  return [transform, decision, oneLine(reason, 1000)];
}

function wakeLines(wake: WakeRecord, now: number, style: Style): string[] {
  const { id, state, size, key, tries, attempts, dueAt, reason, output } = wake;
  const facts = [
    size > 1 && `with ${counted(size - 1, 'other event')}`,
    key !== undefined && `key ${oneLine(key)}`,
  ].filter(Boolean);
  const shown = tries.slice(-TRIES_SHOWN);
  const earlier = attempts - shown.length;
  const rows = shown.map(({ at, ms, reply }, index) => [
    `attempt ${Math.max(0, earlier) + index + 1}`,
    style.dim(localTime(at)),
    style.dim(describeDuration(ms)),
    oneLine(reply, 1000),
  ]);
  return [
    [`Wake ${id}`, ...facts].join(', '),
    ...table(rows, '  '),
    ...visible(output?.trimEnd() ?? '')
      .split('\n')
      .filter(Boolean)
      .slice(-OUTPUT_LINES)
      .map((line) => style.dim(`  │ ${oneLine(line, 200)}`)),
    ...(state === 'queued' && dueAt !== undefined && dueAt > now ? [`  next attempt ${relative(dueAt, now)}`] : []),
    ...(state === 'dead' && reason !== shown.at(-1)?.reply ? [`  ${oneLine(reason ?? '', 1000)}`] : []),
    ...(state === 'dead' ? [style.cyan(`Send it again with: orgloop queue retry ${id}`)] : []),
  ];
}

function traceLines({ trace, record }: Story, style: Style): string[] {
  if (trace.length === 0) return [];
  const rows = trace.map((each) => {
    const { event, hops, cause, source, outcomes } = each;
    const fates = outcomes.map((outcome) => `${outcome.route} ${paintFate(fateOf(outcome), style)}`).join(', ');
    const id = each.seq === record.seq ? style.bold(`▸ ${oneLine(event.id)}`) : `  ${oneLine(event.id)}`;
    return [
      id,
      style.dim(`hop ${hops}`),
      `${kindOfEvent(each)} from ${source}${cause ? style.dim(` after ${cause.route}`) : ''}`,
      fates,
    ];
  });
  return ['', style.bold(`Trace ${oneLine(record.event.trace_id)}`), ...table(rows, '  ')];
}
