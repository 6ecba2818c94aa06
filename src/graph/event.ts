import type { JsonObject } from '../base/json';

export const EVENT_TYPES = ['resource.changed', 'actor.stopped', 'message.received'] as const;
export type EventType = (typeof EVENT_TYPES)[number];
export type AuthorType = 'team_member' | 'external' | 'bot' | 'system' | 'unknown';

export interface Provenance extends JsonObject {
  platform: string;
  /** The kind of event, as `when.kinds` matches it. */
  platform_event?: string;
  author?: string;
  author_type?: AuthorType;
  /** The request's signature was right. Only the daemon sets this; no source, payload or transform can. */
  verified?: true;
  /** Sent by `orgloop hook` with the state folder's own token. Only the daemon sets this. */
  local?: true;
}

/** Events are shared between routes, so nothing changes one in place. Numbers in it may be `ExactNumber`s. */
export interface OrgEvent {
  id: string;
  timestamp: string;
  source: string;
  type: EventType;
  provenance: Provenance;
  payload: unknown;
  trace_id: string;
  /** Transforms may add keys, commonly `metadata`. */
  [extra: string]: unknown;
}

/** An event as a source hands it over, before it has an id, a time and a trace. */
export interface Emission {
  /** Default: `resource.changed`. */
  type?: EventType;
  provenance: Provenance;
  payload: unknown;
  /** The sender's or the service's id for it. The same id from the same source again is a no-op. */
  deliveryId?: string;
  /** Names what happened, the same from any source, so that a route fed by two of them takes it once. */
  happening?: string;
  /** The id of the wake that led to it. */
  cause?: string;
  /** Top-level fields to keep, for events that arrive whole: `id`, `timestamp`, `trace_id`, `metadata`. */
  envelope?: JsonObject;
}

/** How a wake's id travels to an actor, and back on what the actor causes. */
export const CAUSE = { header: 'X-OrgLoop-Wake', variable: 'ORGLOOP_WAKE', trailer: 'Orgloop-Wake' } as const;
