import { UserError } from '../../base/errors';
import { counted, oneLine, visible } from '../../base/text';
import { describeDuration } from '../../base/units';
import { untilOf, type Wait } from '../../graph/reason';
import type { OutcomeRecord, StepRecord, WakeRecord } from '../../graph/records';
import type { NoEvent, RouteStory, Story } from '../../services/events/why';
import { findingJson, findingLine } from '../health/findings';
import { type Block, branch, grid, notice, section, tree } from '../layout/blocks';
import { table } from '../layout/table';
import { localTime, relative } from '../layout/time';
import type { Style, View } from '../layout/view';
import { removedRouteAdvice } from '../queue/advice';
import { describeAttempt, describeReason, describeStep, worded } from '../reasons';
import { fateOf, kindOfEvent, paintFate } from './events';
import { eventJson, outcomeJson } from './json';

const TRIES_SHOWN = 5;
const OUTPUT_LINES = 5;
const CLUES_SHOWN = 10;
const STOPPED = 'The daemon is not running, so no event is received. "orgloop start --resume --daemon" starts it.';

export const whyView: View<Story> = {
  report(story, style) {
    const { record, routes, omitted, now, running } = story;
    const { event, at, source, serial } = record;
    const routed =
      serial === undefined
        ? `not routed yet${running ? '' : ', since the daemon is not running'}`
        : `routed by revision ${serial}`;
    const none =
      serial !== undefined && routes.length === 0 ? ['', `No route listened to ${source} in that revision.`] : [];
    const arrival = [
      `${style.bold(oneLine(event.id))}  ${kindOfEvent(record)} from ${source}${event.provenance.verified ? ', signature verified' : ''}`,
      style.dim(`Received ${localTime(at)} (${relative(at, now)}), ${routed}`),
    ];
    const others =
      omitted > 0 ? ['', style.dim(`${counted(omitted, 'more route')} did not match; name one with --route.`)] : [];
    return [
      notice('info', arrival, 'event'),
      ...none,
      ...tree([...routes.flatMap((route) => ['', routeBranch(route, now, style)]), ...others]),
      ...traceBlocks(story, style),
      ...afterwords(story, style),
    ];
  },
  json: (story) => ({
    ...story,
    findings: story.findings.map((finding) => findingJson(finding, story.now)),
    clues: cluesOf(story),
    record: eventJson(story.record),
    routes: story.routes.map(routeJson),
    lastMatch: story.lastMatch && eventJson(story.lastMatch),
    trace: story.trace.map(eventJson),
  }),
};

export function noEventError({ now, running, sources, findings, waits }: NoEvent): UserError {
  const clues = running ? [...findings.map((finding) => findingLine(finding, now)), ...waits] : [STOPPED];
  const message = `No event has been stored${sources ? ` from ${sources.join(' or ')}` : ''}`;
  return new UserError('no-events', message, clues.slice(0, CLUES_SHOWN).join('\n') || undefined);
}

function cluesOf({ findings, isLatest, running, now }: Story): string[] {
  if (!running) return isLatest ? [STOPPED] : [];
  return findings.slice(0, CLUES_SHOWN).map((finding) => findingLine(finding, now));
}

function routeJson(story: RouteStory): object {
  const { outcome, obstacle } = story;
  return {
    ...story,
    outcome: outcome && outcomeJson(outcome),
    obstacle: obstacle && worded({ reason: obstacle, until: untilOf(obstacle) }),
  };
}

function waitLine(wait: Wait, now: number): string {
  const until = untilOf(wait);
  return `Waiting: ${oneLine(describeReason(wait))}${until ? `; next ${relative(until, now)}` : ''}`;
}

function afterwords(story: Story, style: Style): string[] {
  const { newer, lastMatch, routes, record, now } = story;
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
    ...cluesOf(story).map((clue) => style.yellow(`! ${clue}`)),
  ];
  return lines.length > 0 ? ['', ...lines] : [];
}

function routeBranch(story: RouteStory, now: number, style: Style): Block {
  const { route, actor, place, outcome, editedSince, obstacle } = story;
  const fate = outcome ? fateOf(outcome) : 'no match';
  const mark = ['delivered', 'drained'].includes(fate)
    ? style.green('✓')
    : ['queued', 'waiting', 'pending'].includes(fate)
      ? style.yellow('…')
      : style.red('✗');
  const details = outcome ? outcomeBlocks(outcome, story, now, style) : missBlocks(story, style);
  if (obstacle) details.push(style.yellow(waitLine(obstacle, now)));
  if (editedSince)
    details.push(style.dim('The YAML has changed since that revision; "orgloop plan" shows whether that is applied.'));
  const label = `${style.bold(route)} → ${actor}  ${paintFate(fate, style)}`;
  return branch(label, details, { mark, aside: place || undefined, indent: 4 });
}

function missBlocks({ misses }: RouteStory, style: Style): Block[] {
  if (misses.length === 0)
    return [branch('It would match with the variables as they are here, so the daemon had other values.')];
  return misses.map(({ description, place, hint }) =>
    branch(description, hint ? [style.cyan(hint)] : [], { aside: place || undefined, indent: 0 }),
  );
}

function outcomeBlocks(outcome: OutcomeRecord, { stranded }: RouteStory, now: number, style: Style): Block[] {
  const { route, state, reason, steps, key, wake } = outcome;
  const blocks: Block[] = table(steps.map((step) => stepRow(step, style))).map((line) => branch(line));
  const isInSteps = reason?.code === 'transform' || reason?.code === 'transform_failed';
  if (reason !== undefined && !isInSteps) blocks.push(branch(oneLine(describeReason(reason), 1000)));
  if (state === 'waiting' && key !== undefined) blocks.push(branch(`In the group with the key ${oneLine(key)}`));
  if (reason?.code === 'own_wake' || reason?.code === 'own_author')
    blocks.push(style.cyan('A route takes its own output only with when.include_own.'));
  if (state === 'held')
    blocks.push(
      style.cyan(stranded ? removedRouteAdvice(route) : `Send it on with: orgloop queue release --route ${route}`),
    );
  return wake ? [...blocks, ...wakeBlocks(wake, now, style)] : blocks;
}

function stepRow(step: StepRecord, style: Style): string[] {
  const { transform, action, failed } = step;
  const decision = failed
    ? style.yellow(`failed, so ${action} (on_error)`)
    : action === 'pass'
      ? style.green(action)
      : style.red(action);
  return [transform, decision, oneLine(describeStep(step) ?? '', 1000)];
}

function wakeBlocks(wake: WakeRecord, now: number, style: Style): Block[] {
  const { id, state, size, key, tries, attempts, dueAt, reason, output } = wake;
  const facts = [
    size > 1 && `with ${counted(size - 1, 'other event')}`,
    key !== undefined && `key ${oneLine(key)}`,
  ].filter(Boolean);
  const shown = tries.slice(-TRIES_SHOWN);
  const earlier = attempts - shown.length;
  const rows = shown.map((attempt, index) => [
    `attempt ${Math.max(0, earlier) + index + 1}`,
    style.dim(localTime(attempt.at)),
    style.dim(describeDuration(attempt.ms)),
    oneLine(describeAttempt(attempt), 1000),
  ]);
  const printed = visible(output?.trimEnd() ?? '')
    .split('\n')
    .filter(Boolean)
    .slice(-OUTPUT_LINES);
  const course = [
    ...table(rows).map((line) => branch(line)),
    ...printed.map((line) => style.dim(`│ ${oneLine(line, 200)}`)),
    ...(state === 'queued' && dueAt !== undefined && dueAt > now
      ? [branch(`next attempt ${relative(dueAt, now)}`)]
      : []),
    ...(state === 'dead' && reason && reason.code !== shown.at(-1)?.reason?.code
      ? [branch(oneLine(describeReason(reason), 1000))]
      : []),
  ];
  return [
    branch([`Wake ${id}`, ...facts].join(', '), course),
    ...(state === 'dead' ? [style.cyan(`Send it again with: orgloop queue retry ${id}`)] : []),
  ];
}

function traceBlocks({ trace, record }: Story, style: Style): Block[] {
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
  const parents = trace.map(({ cause }) =>
    trace.findIndex(({ outcomes }) => cause && outcomes.some(({ wake }) => wake?.id === cause.wake)),
  );
  return ['', section(`Trace ${oneLine(record.event.trace_id)}`, [grid(rows, { parents })])];
}
