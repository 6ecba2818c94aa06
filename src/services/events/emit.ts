import { emissionOf } from '../../graph/emission';
import { CAUSE, type EventType } from '../../graph/event';
import { requireDaemon } from '../daemon/connect';
import type { Host } from '../host';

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
