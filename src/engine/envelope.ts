import { idSequence } from '../base/ids';
import { readInstant } from '../base/instant';
import { shorten } from '../base/text';
import type { Emission, OrgEvent, Provenance } from '../graph/event';
import { LONGEST_KIND } from './conditions';

/** How far the daemon trusts the way that an event came in. */
export type Trust = Pick<Provenance, 'verified' | 'local'>;

/** No glob matches a line break or a very long text, so a sender could otherwise slip past `*` with one. */
const PLAIN_KIND = new RegExp(`^.{0,${LONGEST_KIND}}$`);

const RFC_3339 = /^[\d-]{10}T[\d:]{8}(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;

function plainKind(kind: string): string {
  return shorten(kind, LONGEST_KIND).replace(/[\n\r\u2028\u2029]/g, ' ');
}

const nextDigits = idSequence();
let stamp = { at: Number.NaN, text: '' };

/** `toISOString` is slow, so its last result is reused within the same millisecond. */
export function timestampOf(at: number): string {
  if (at !== stamp.at) stamp = { at, text: new Date(at).toISOString() };
  return stamp.text;
}

/** Makes an event of an emission. It starts a trace of its own unless it is given one to join. */
export function envelop(emission: Emission, source: string, at: number, trust: Trust = {}, trace?: string): OrgEvent {
  const digits = nextDigits();
  const { verified: _verified, local: _local, ...provenance } = emission.provenance as Provenance;
  const kind = provenance.platform_event;
  if (typeof kind === 'string' && !PLAIN_KIND.test(kind)) provenance.platform_event = plainKind(kind);
  if (trust.verified) provenance.verified = true;
  if (trust.local) provenance.local = true;
  const event: OrgEvent = {
    id: `evt_${digits}`,
    timestamp: timestampOf(at),
    source,
    type: emission.type ?? 'resource.changed',
    provenance,
    payload: emission.payload,
    trace_id: trace ?? `trc_${digits}`,
  };
  if (!emission.envelope) return event;
  const given = (name: 'id' | 'timestamp' | 'trace_id'): string => {
    const value = emission.envelope?.[name];
    return typeof value === 'string' && /^[!-~]{1,200}$/.test(value) ? value : event[name];
  };
  const timestamp = standardFormOf(emission.envelope.timestamp) ?? given('timestamp');
  const kept = { id: given('id'), timestamp, trace_id: trace ?? given('trace_id') };
  return { ...event, ...emission.envelope, ...event, ...kept };
}

/** Actors expect RFC 3339, so a time in another form is rewritten. One that already has it stays as it is. */
function standardFormOf(timestamp: unknown): string | undefined {
  if (typeof timestamp !== 'string' || RFC_3339.test(timestamp)) return undefined;
  const at = readInstant(timestamp);
  return typeof at === 'number' ? new Date(at).toISOString() : undefined;
}
