import { UserError } from '../base/errors';
import { isObject } from '../base/json';
import { CAUSE, type Emission, EVENT_TYPES, type EventType } from '../graph/event';
import { requireDaemon } from './connect';
import type { Host } from './host';

export interface Emitted {
  source: string;
  /** Absent for a system or tool event of a kind that no route takes, which is not kept. */
  event_id?: string;
}

export async function emitEvent(
  host: Host,
  source: string,
  input: unknown,
  given: { kind?: string; type?: EventType },
): Promise<Emitted> {
  const daemon = await requireDaemon(host);
  const platform = (await daemon.status()).sources.find(({ name }) => name === source)?.plugin ?? 'orgloop';
  const emission = emissionOf(input ?? {}, platform);
  if (given.kind !== undefined) emission.provenance.platform_event = given.kind;
  // An agent that emits an event during a run carries on that run's trace.
  const events = [{ ...emission, type: given.type ?? emission.type, cause: host.env[CAUSE.variable] }];
  return { source, event_id: (await daemon.emit({ source, events })).ids[0] };
}

function emissionOf(input: unknown, platform: string): Emission {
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
  return { type, provenance: { platform, ...provenance }, payload, envelope };
}
