import { stringifyJson } from '../../base/json';
import { counted, oneLine, visible } from '../../base/text';
import { endsKey } from '../../graph/reason';
import type { EventRecord, OutcomeRecord } from '../../graph/records';
import type { Emitted } from '../../services/events/emit';
import type { EventList } from '../../services/events/events';
import { grid, remark } from '../layout/blocks';
import { relative } from '../layout/time';
import type { Style, View } from '../layout/view';
import { eventJson } from './json';

/** Where the event stands on that route, in one word. */
export function stateOf({ state, reason, wake }: OutcomeRecord): string {
  if (endsKey(reason)) return 'ended its key';
  return wake?.reason?.code === 'run_failed' ? 'run failed' : (wake?.state ?? state);
}

/** Colours a word such as `delivered` or `dead` by how much it should worry the reader. */
export function paintState(state: string, style: Style): string {
  if (state === 'delivered' || state === 'drained' || state === 'healthy') return style.green(state);
  if (['dead', 'held', 'unhealthy', 'run failed'].includes(state)) return style.red(state);
  return ['unapproved', 'queued', 'waiting', 'pending', 'degraded', 'paused'].includes(state)
    ? style.yellow(state)
    : state;
}

export function kindOfEvent({ event }: EventRecord): string {
  const { platform_event: kind = 'unknown' } = event.provenance;
  // "unknown" is the kind of a webhook's event whose sender named none.
  return oneLine(String(kind === 'unknown' ? event.type : kind), 40);
}

export function eventRow(record: EventRecord, now: number, style: Style): string[] {
  const { event, at, source, serial, outcomes } = record;
  const states = outcomes.slice(0, 3).map((outcome) => `${outcome.route} ${paintState(stateOf(outcome), style)}`);
  if (outcomes.length > states.length) states.push(`and ${counted(outcomes.length - states.length, 'more route')}`);
  const none = serial === undefined ? 'not routed yet' : 'no route matched';
  return [
    oneLine(event.id),
    style.dim(relative(at, now)),
    source,
    kindOfEvent(record),
    states.join(', ') || style.dim(none),
  ];
}

export const eventListView: View<EventList> = {
  report({ events, now }, style) {
    if (events.length === 0) return [remark('info', 'No events.')];
    const rows = events.map((record) => eventRow(record, now, style));
    return [grid(rows, { head: ['EVENT', 'RECEIVED', 'SOURCE', 'KIND', 'OUTCOME'] })];
  },
  json: ({ events }) => events.map(eventJson),
};

export const eventView: View<EventRecord> = {
  text: ({ event }) => visible(stringifyJson(event, 2)),
  json: eventJson,
};

export const emittedView: View<Emitted> = {
  report: ({ source, event_id }, style) => [
    event_id === undefined
      ? remark('warning', `No route on ${source} takes that kind of event, so it was not kept.`)
      : remark(
          'success',
          `Stored ${style.bold(event_id)} on ${source}. ${style.dim(`Follow it with: orgloop why ${event_id}`)}`,
        ),
  ],
};
