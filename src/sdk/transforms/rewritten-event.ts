import { isObject } from '../../base/json';
import { EVENT_TYPES, type OrgEvent } from '../../graph/event';

/** Whether a program's output is meant as the event, rather than as some part of it or something else. */
export function looksLikeEvent(output: unknown, original: OrgEvent): output is Partial<OrgEvent> {
  return isObject(output) && (output.id === original.id || Object.hasOwn(output, 'payload'));
}

/** The event that a program gave back, with the envelope fields that it left out. Throws if one is malformed. */
export function rewrittenEvent(output: Partial<OrgEvent>, original: OrgEvent): OrgEvent {
  const { id, timestamp, source, type, provenance, trace_id } = original;
  const event = {
    id,
    timestamp,
    source,
    type,
    provenance: { platform: provenance.platform },
    payload: {},
    trace_id,
    ...output,
  };
  if (!EVENT_TYPES.includes(event.type)) throw new Error(`its type is not one of ${EVENT_TYPES.join(', ')}`);
  if (!isObject(event.provenance)) throw new Error('its provenance is not a map');
  if (typeof event.timestamp !== 'string') throw new Error('its timestamp is not text');
  return event;
}
