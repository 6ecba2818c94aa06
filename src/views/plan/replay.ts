// The wording of a replay, which the plan's text, Markdown and annotations share.

import { counted, oneLine } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { Replay, ReplayCounts, ReplayRow } from '../../graph/replay';
import { table } from '../layout/table';
import { describeReason, worded } from '../reasons';
import { dollars } from '../runs/figures';
import { describeResult } from '../testing/route-result';
import { inert } from './lines';

const MOST_ROWS = 20;

export function replayHeadline(replay: Replay): string {
  const { events, from = 0, until = 0 } = replay;
  if (events === 0) return 'There are no recorded events in that time.';
  return `Of ${counted(events, 'event')} over ${describeDuration(until - from)}, ${verdictOn(replay)}.`;
}

/** `changed` counts each event's first outcome only, so events that wait on both sides can still make other wakes. */
function verdictOn({ changed, routes, unknown }: Replay): string {
  if (changed > 0) return `${counted(changed, 'has', 'have')} another outcome`;
  if (routes.some(({ before, after }) => (before?.wakes ?? 0) !== (after?.wakes ?? 0))) {
    return 'the same ones get through, but in another number of wakes';
  }
  return unknown.length > 0
    ? 'none is known to have another outcome, but some cannot be followed'
    : 'none has another outcome';
}

/** Safe to print, with a blank line between its parts. */
export function replayLines({ actors, routes, examples, unknown }: Replay): string[] {
  const parts = [
    ['Wakes by actor:', ...rowLines(actors)],
    ['Wakes by route:', ...rowLines(routes)],
    [
      'Events with another outcome:',
      ...examples.flatMap(({ route, count, event, before, after }) => [
        `  ${route}: ${counted(count, 'event')}, such as ${oneLine(event.id, 60)} (${event.source}, ${oneLine(event.kind, 80)})`,
        `    before: ${describeResult(before)}`,
        `    after:  ${describeResult(after)}`,
      ]),
    ],
    ['Not known:', ...unknown.map(({ route, reason }) => `  ${route}: ${oneLine(describeReason(reason))}`)],
  ];
  return parts.flatMap((lines) => (lines.length > 1 ? ['', ...lines.map(inert)] : [])).slice(1);
}

export function replayJson(replay: Replay): object {
  const examples = replay.examples.map((each) => ({ ...each, before: worded(each.before), after: worded(each.after) }));
  return { ...replay, examples, unknown: replay.unknown.map(worded) };
}

function rowLines(rows: readonly ReplayRow[]): string[] {
  const cells = rows.slice(0, MOST_ROWS).map(({ name, before, after }) => {
    const change = (field: keyof ReplayCounts): string => `${numberOf(before?.[field])} → ${numberOf(after?.[field])}`;
    const note = (field: keyof ReplayCounts, label: string): string[] =>
      before?.[field] || after?.[field] ? [`${label}: ${change(field)}`] : [];
    const notes = [
      ...(before ? [] : ['new']),
      ...(after ? [] : ['removed']),
      ...note('unapproved', 'wakes that need approval'),
      ...note('waiting', 'events still waiting'),
      ...note('unknown', 'events with an unknown outcome'),
    ];
    const isPriced = (before?.costUsd ?? after?.costUsd) !== undefined;
    const cost = isPriced ? `, about ${costOf(before)} → ${costOf(after)}` : '';
    return [name, change('wakes') + cost, notes.length > 0 ? `(${notes.join('; ')})` : ''];
  });
  const more = rows.length > MOST_ROWS ? [`  … and ${rows.length - MOST_ROWS} more: see --json.`] : [];
  return [...table(cells, '  '), ...more];
}

/** An actor that has had no runs yet has no price. */
function costOf(counts: ReplayCounts | undefined): string {
  return counts?.costUsd === undefined && counts?.wakes ? 'an unknown cost' : dollars(counts?.costUsd ?? 0);
}

function numberOf(count = 0): string {
  return counted(count, '', '').trimEnd();
}
