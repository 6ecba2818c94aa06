import { parseOwnJson } from '../base/json';
import type { OrgEvent } from '../graph/event';
import type { StoredEvent } from '../graph/turn';

/** An event or a wake of this size is never kept parsed. */
export const BULKY_BYTES = 2 * 1024 * 1024;
/** Nor is a smaller one that parsing makes many times larger. */
const DENSE = { fromBytes: 16 * 1024, times: 4 };

/** Of the payloads that are kept as JSON, the one that was read last stays parsed until the next pass of the event loop. */
let inUse: { json: Buffer; payload: unknown } | undefined;

export function isHeavy(value: unknown, bytes: number): boolean {
  return bytes >= BULKY_BYTES || (bytes >= DENSE.fromBytes && structureBytes(value) > DENSE.times * bytes);
}

/**
 * Parses a stored event. A heavy one keeps its payload outside the heap, as JSON, and parses it whenever it is read,
 * because whoever holds the event may wait an hour for an agent. `bytes` is the size of the whole wake that it is in.
 */
export function eventIn(body: string, bytes = body.length): OrgEvent {
  forgetPayload();
  const event = parseOwnJson<OrgEvent>(body);
  if (!isHeavy(event, bytes)) return event;
  const json = Buffer.from(body);
  use(json, event.payload);
  return Object.defineProperty(event, 'payload', { get: payloadIn.bind(undefined, json) });
}

export function isKeptAsJson({ event, bytes }: StoredEvent): boolean {
  return bytes >= DENSE.fromBytes && Object.getOwnPropertyDescriptor(event, 'payload')?.get !== undefined;
}

function payloadIn(json: Buffer): unknown {
  if (inUse?.json === json) return inUse.payload;
  forgetPayload();
  return use(json, parseOwnJson<OrgEvent>(json.toString()).payload);
}

function use(json: Buffer, payload: unknown): unknown {
  inUse = { json, payload };
  setImmediate(forgetPayload);
  return payload;
}

/** Call it before other large work, so that the heap has room for that. */
export function forgetPayload(): void {
  inUse = undefined;
}

/** Roughly what the maps and lists in `value` take in memory: for many tiny ones, twenty times their JSON. */
function structureBytes(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 8;
  let bytes = 64;
  for (const member of Array.isArray(value) ? value : Object.values(value)) bytes += structureBytes(member);
  return bytes;
}
