import { messageOf } from '../base/errors';
import type { JsonObject } from '../base/json';
import { envelop, type Trust } from '../engine/envelope';
import { type SYSTEM_KINDS, SYSTEM_SOURCE } from '../graph/address';
import type { Emission } from '../graph/event';
import { SYSTEM_UID, type Uid } from '../graph/revision';
import type { Cause, NewEvent, Receipt } from '../store/events';
import type { Runtime } from './runtime';

export interface Origin {
  uid: Uid;
  name: string;
}

export const SYSTEM: Origin = { uid: SYSTEM_UID, name: SYSTEM_SOURCE };

/** Senders such as Stripe and GitHub resend for this long. */
const RESEND_WINDOW_MS = 3 * 86_400_000;

/** Thrown when events could not be stored. Their sender must be told to try again. */
export class NotStored extends Error {
  override readonly name = 'NotStored';
}

/**
 * Makes events of what a source emitted, each with an id and a trace. It leaves out system and tool events that no
 * route could take. `within` is the cause of those that name no wake of their own.
 */
export async function eventsFrom(
  runtime: Runtime,
  origin: Origin,
  emissions: readonly Emission[],
  trust?: Trust,
  within?: Cause,
): Promise<NewEvent[]> {
  const { topology, store, clock } = runtime;
  const events: NewEvent[] = [];
  let causes: Map<string, Cause | undefined> | undefined;
  for (const emission of emissions) {
    const { cause: wake, deliveryId, happening } = emission;
    if (wake !== undefined && !causes?.has(wake)) {
      causes ??= new Map();
      causes.set(wake, /^wak_\w{16}$/.test(wake) ? await store.events.cause(wake) : undefined);
    }
    const at = clock.now();
    const cause = wake === undefined ? within : causes?.get(wake);
    const event = envelop(emission, origin.name, at, trust, cause?.trace);
    if (topology && !topology.routing.keeps(origin.uid, event)) continue;
    const until = at + Math.max(RESEND_WINDOW_MS, topology?.retentionMs ?? 0);
    events.push({
      at,
      source: origin.uid,
      event,
      cause,
      happening,
      delivery: deliveryId ? { id: deliveryId, until } : undefined,
    });
  }
  return events;
}

/** Stores emissions, and gives their events' ids once they are on disk. The commit signals the router. */
export async function accept(
  runtime: Runtime,
  origin: Origin,
  emissions: readonly Emission[],
  trust?: Trust,
  within?: Cause,
): Promise<string[]> {
  let receipts: Receipt[];
  try {
    const events = await eventsFrom(runtime, origin, emissions, trust, within);
    if (events.length === 0) return [];
    receipts = await runtime.store.events.append(events);
  } catch (error) {
    runtime.activity.storeError = runtime.secrets.redact(messageOf(error));
    runtime.daemonLog.report('system.error', 'Cannot store events', error);
    throw new NotStored(`The event was not stored: ${runtime.activity.storeError}`);
  }
  runtime.activity.storeError = undefined;
  countReceived(runtime, origin, receipts);
  return receipts.map(({ id }) => id);
}

/**
 * Why `/healthz` should fail, if it should. A load balancer then sends no more events, which would have shown that the
 * store works again, so this tests the store itself.
 */
export async function reasonNotReady({ activity, faults, store, clock }: Runtime): Promise<string | undefined> {
  if (activity.revisionError) return 'cannot run the latest revision';
  if (activity.storeError !== undefined) {
    if (!(await store.canWrite(clock.now()))) return 'cannot store events';
    activity.storeError = undefined;
  }
  return faults.current.find(({ stalls }) => stalls)?.what.replace(/^C/, 'c');
}

export function countReceived({ activity }: Runtime, origin: Origin, receipts: readonly Receipt[]): void {
  const source = activity.source(origin.uid);
  for (const { stored } of receipts) {
    if (!stored) continue;
    source.events++;
    source.lastEventAt = stored.at;
  }
}

export function systemEmission(
  kind: (typeof SYSTEM_KINDS)[number],
  payload: JsonObject,
  links: Pick<Emission, 'cause' | 'deliveryId'> = {},
): Emission {
  return { provenance: { platform: 'orgloop', platform_event: kind, author_type: 'system' }, payload, ...links };
}

/** Stores an event of the `system` source. A failure to store it has been logged, and stops nothing else. */
export async function announce(runtime: Runtime, emission: Emission, within?: Cause): Promise<void> {
  await accept(runtime, SYSTEM, [emission], undefined, within).catch(() => {});
}
