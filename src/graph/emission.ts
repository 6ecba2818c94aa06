import { UserError } from '../base/errors';
import { INSTANT_HELP, readInstant } from '../base/instant';
import { isObject } from '../base/json';
import { type Emission, EVENT_TYPES, type EventType } from './event';

/** What a person wrote in a file: a whole event, or a bare payload. */
export function emissionOf(input: unknown, platform: string): Emission {
  const isType = (value: unknown): value is EventType => EVENT_TYPES.some((type) => type === value);
  if (
    !isObject(input) ||
    !('payload' in input) ||
    !('provenance' in input || isType(input.type) || Object.keys(input).length === 1)
  ) {
    const kind = isObject(input) && typeof input.type === 'string' ? input.type : 'unknown';
    return { provenance: { platform, platform_event: kind }, payload: input };
  }
  // It is a new event each time, so an id or a trace in the file is not kept.
  const { type = 'resource.changed', provenance = {}, payload, id: _id, trace_id: _trace, ...envelope } = input;
  if (!isType(type)) throw new UserError('bad-event', `The event's type must be one of ${EVENT_TYPES.join(', ')}`);
  if (!isObject(provenance)) throw new UserError('bad-event', "The event's provenance must be a map");
  const odd = ['platform', 'platform_event', 'author'].find((key) => typeof (provenance[key] ?? '') !== 'string');
  if (odd) throw new UserError('bad-event', `The event's provenance.${odd} must be text`);
  const at = envelope.timestamp == null ? 0 : readInstant(String(envelope.timestamp));
  if (typeof at === 'string') throw new UserError('bad-event', `The event's timestamp ${at}`, INSTANT_HELP);
  return { type, provenance: { platform, ...provenance }, payload, envelope };
}
