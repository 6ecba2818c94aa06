import { UserError } from '../../base/errors';
import { counted, oneLine, visible } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { ApprovalDecision } from '../../graph/approval';
import { type Reason, untilOf, type Wait } from '../../graph/reason';
import { type OutcomeRecord, type StepRecord, type WakeRecord, wordedStep } from '../../graph/records';
import type { RunRecord } from '../../graph/run';
import type { Explanation, NoEvent, RouteExplanation } from '../../services/events/why';
import { findingJson, findingLine } from '../health/findings';
import { type Block, branch, grid, notice, section, tree } from '../layout/blocks';
import { table } from '../layout/table';
import { localTime, relative } from '../layout/time';
import type { ReportView, Style } from '../layout/view';
import { removedRouteAdvice } from '../queue/advice';
import { describeAttempt, describeReason, worded } from '../reasons';
import { durationOf, paintOutcome, runJson, summaryOf } from '../runs/figures';
import { kindOfEvent, paintState, stateOf } from './events';
import { eventJson, outcomeJson } from './json';

const TRIES_SHOWN = 5;
const OUTPUT_LINES = 5;
const CLUES_SHOWN = 10;
const STOPPED = 'The daemon is not running, so no event is received. "orgloop start --resume --daemon" starts it.';

export const whyView: ReportView<Explanation> = {
  report(explanation, style) {
    const { record, routes, omitted, now, running } = explanation;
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
      ...traceBlocks(explanation, style),
      ...footnotes(explanation, style),
    ];
  },
  json: (explanation) => ({
    ...explanation,
    findings: explanation.findings.map((finding) => findingJson(finding, explanation.now)),
    clues: cluesOf(explanation),
    record: eventJson(explanation.record),
    routes: explanation.routes.map(routeJson),
    lastMatch: explanation.lastMatch && eventJson(explanation.lastMatch),
    trace: explanation.trace.map(eventJson),
  }),
};

export function noEventError({ now, running, sources, findings, waits }: NoEvent): UserError {
  const clues = running ? [...findings.map((finding) => findingLine(finding, now)), ...waits] : [STOPPED];
  const message = `No event has been stored${sources ? ` from ${sources.join(' or ')}` : ''}`;
  return new UserError('no-events', message, clues.slice(0, CLUES_SHOWN).join('\n') || undefined);
}

function cluesOf({ findings, isLatest, running, now }: Explanation): string[] {
  if (!running) return isLatest ? [STOPPED] : [];
  return findings.slice(0, CLUES_SHOWN).map((finding) => findingLine(finding, now));
}

function routeJson(explanation: RouteExplanation): object {
  const { outcome, obstacle } = explanation;
  return {
    ...worded({ ...explanation, reason: presentReason(explanation) }),
    outcome: outcome && outcomeJson(outcome),
    runs: explanation.runs?.map(runJson),
    obstacle: obstacle && worded({ reason: obstacle, until: untilOf(obstacle) }),
  };
}

/** The one reason that says where the event stands on the route now. */
function presentReason({ outcome, obstacle, misses }: RouteExplanation): Reason | undefined {
  if (!outcome) return { code: 'no_match', mismatches: misses.map(({ description }) => description) };
  return obstacle ?? outcome.wake?.reason ?? outcome.reason;
}

function waitLine(wait: Wait, now: number): string {
  const until = untilOf(wait);
  return `Waiting: ${oneLine(describeReason(wait))}${until ? `; next ${relative(until, now)}` : ''}`;
}

function footnotes(explanation: Explanation, style: Style): string[] {
  const { newer, lastMatch, routes, record, now } = explanation;
  const names = oneLine(newer.join(', '));
  const lastOutcome = lastMatch?.outcomes.find(({ route }) => route === routes[0]?.route);
  const lines = [
    ...(lastMatch && lastOutcome
      ? [
          `It last matched ${oneLine(lastMatch.event.id)}, ${relative(lastMatch.at, now)}: ${paintState(stateOf(lastOutcome), style)}`,
        ]
      : []),
    ...(newer.length > 0
      ? [
          style.yellow(
            `! The YAML has routes from this source that revision ${record.serial} lacks: ${names}. "orgloop plan" shows whether they are applied.`,
          ),
        ]
      : []),
    ...cluesOf(explanation).map((clue) => style.yellow(`! ${clue}`)),
  ];
  return lines.length > 0 ? ['', ...lines] : [];
}

function routeBranch(explanation: RouteExplanation, now: number, style: Style): Block {
  const { route, actor, place, outcome, editedSince, obstacle, runs = [] } = explanation;
  const state = outcome ? stateOf(outcome) : 'no match';
  const mark = ['delivered', 'drained', 'ended its key'].includes(state)
    ? style.green('✓')
    : ['unapproved', 'queued', 'waiting', 'pending'].includes(state)
      ? style.yellow('…')
      : style.red('✗');
  const details = outcome ? outcomeBlocks(outcome, explanation, style) : missBlocks(explanation, style);
  details.push(...runs.map((run) => runBranch(run, now, style)));
  if (obstacle) details.push(style.yellow(waitLine(obstacle, now)));
  if (editedSince)
    details.push(style.dim('The YAML has changed since that revision; "orgloop plan" shows whether that is applied.'));
  const label = `${style.bold(route)} → ${actor}  ${paintState(state, style)}`;
  return branch(label, details, { mark, aside: place || undefined, indent: 4 });
}

function runBranch(run: RunRecord, now: number, style: Style): Block {
  const facts = [paintOutcome(run, style), durationOf(run, now), summaryOf(run)];
  return branch(`Run ${run.id}  ${facts.filter(Boolean).join(', ')}`);
}

function missBlocks({ misses }: RouteExplanation, style: Style): Block[] {
  if (misses.length === 0)
    return [branch('It would match with the variables as they are here, so the daemon had other values.')];
  return misses.map(({ description, place, hint }) =>
    branch(description, hint ? [style.cyan(hint)] : [], { aside: place || undefined, indent: 0 }),
  );
}

function outcomeBlocks(outcome: OutcomeRecord, { routeRemoved }: RouteExplanation, style: Style): Block[] {
  const { route, state, reason, steps, key, wake } = outcome;
  const blocks: Block[] = table(steps.map((step) => stepRow(step, style))).map((line) => branch(line));
  const isInSteps = reason?.code === 'transform' || reason?.code === 'transform_failed';
  if (reason !== undefined && !isInSteps) blocks.push(branch(oneLine(describeReason(reason), 1000)));
  if (state === 'waiting' && key !== undefined) blocks.push(branch(`In the group with the key ${oneLine(key)}`));
  if (reason?.code === 'own_wake' || reason?.code === 'own_author')
    blocks.push(style.cyan('A route takes its own output only with when.include_own.'));
  if (state === 'held')
    blocks.push(
      style.cyan(routeRemoved ? removedRouteAdvice(route) : `Send it on with: orgloop queue release --route ${route}`),
    );
  return wake ? [...blocks, ...wakeBlocks(wake, style)] : blocks;
}

function stepRow(step: StepRecord, style: Style): string[] {
  const { transform, action, failed } = step;
  const decision = failed
    ? style.yellow(`failed, so ${action} (on_error)`)
    : action === 'pass'
      ? style.green(action)
      : style.red(action);
  return [transform, decision, oneLine(wordedStep(step, describeReason).reason ?? '', 1000)];
}

function wakeBlocks(wake: WakeRecord, style: Style): Block[] {
  const { id, state, size, key, tries, attempts, reason, output, decision } = wake;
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
  const details = [
    ...(decision ? [branch(decisionLine(decision, reason))] : []),
    ...table(rows).map((line) => branch(line)),
    ...printed.map((line) => style.dim(`│ ${oneLine(line, 200)}`)),
    ...((state === 'dead' || reason?.code === 'key_ended') && reason && reason.code !== shown.at(-1)?.reason?.code
      ? [branch(oneLine(describeReason(reason), 1000))]
      : []),
  ];
  return [
    branch([`Wake ${id}`, ...facts].join(', '), details),
    ...(state === 'dead' ? [style.cyan(`Send it again with: orgloop queue retry ${id}`)] : []),
    ...(state === 'unapproved' ? [style.cyan(`See it and decide with: orgloop approve ${id}`)] : []),
  ];
}

function decisionLine({ verdict, who, at }: ApprovalDecision, reason: Reason | undefined): string {
  const why = reason?.code === 'approval_rejected' && reason.text ? `: ${reason.text}` : '';
  return oneLine(`${verdict} by ${who}, ${localTime(at)}${why}`, 1000);
}

function traceBlocks({ trace, record }: Explanation, style: Style): Block[] {
  if (trace.length === 0) return [];
  const rows = trace.map((each) => {
    const { event, hops, cause, source, outcomes } = each;
    const states = outcomes.map((outcome) => `${outcome.route} ${paintState(stateOf(outcome), style)}`).join(', ');
    const id = each.seq === record.seq ? style.bold(`▸ ${oneLine(event.id)}`) : `  ${oneLine(event.id)}`;
    return [
      id,
      style.dim(`hop ${hops}`),
      `${kindOfEvent(each)} from ${source}${cause ? style.dim(` after ${cause.route}`) : ''}`,
      states,
    ];
  });
  const parents = trace.map(({ cause }) =>
    trace.findIndex(({ outcomes }) => cause && outcomes.some(({ wake }) => wake?.id === cause.wake)),
  );
  return ['', section(`Trace ${oneLine(record.event.trace_id)}`, [grid(rows, { parents })])];
}
