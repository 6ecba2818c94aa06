import type { IncomingHttpHeaders } from 'node:http';
import type { Emission, EventType } from '../graph/event';
import type { EventShape } from './meaning/shape';
import type { AnyConfig, Definition, Instance } from './plugin';

/** How events reach a source with a given config, which may still hold `${VARIABLE}` references. */
export interface Intake {
  /** `interval` sources take `poll.interval`; `self` ones say when they are next due. */
  poll?: 'interval' | 'self';
  /** It takes requests at `/webhook/<source>`. `unsigned` if any request gets in without a signature. */
  push?: 'signed' | 'unsigned';
  /** It also takes `/hooks/<namespace>` for these namespaces; `*` stands for all that no other source names. */
  namespaces?: string[];
}

export interface SourceDefinition<Config = AnyConfig> extends Definition<Config, Source> {
  role: 'source';
  intake(config: Config): Intake;
  /** It tells the team's `author_type` from others', so an `unknown` author of its events counts as a stranger. */
  knowsAuthors?: boolean;
  /** The types that it can emit; absent when any is possible. */
  types?: EventType[];
  /** The `platform_event` names that it can emit, where `*` stands for any text; undefined when any is possible. */
  kinds?(config: Config): string[] | undefined;
  /**
   * The fields of all that it can emit, for reach. Without this, anything is possible. `taken` has the hook namespaces
   * that the project's sources name.
   */
  shapes?(config: Config, taken: readonly string[]): EventShape[] | Promise<EventShape[]>;
  /** Typical events, for `test --generate` and the reference. */
  samples?(): Promise<Emission[]>;
  /** Config keys that say what is being watched. When the value of one changes, the cursor starts afresh. */
  cursorKeys?: string[];
}

export interface PollResult {
  events: Emission[];
  /** Any JSON. Committed together with `events`, and handed to the next poll. */
  cursor: unknown;
  /** When to poll next instead of after the interval: now for a further page, later for a rate limit or a tick. */
  nextAt?: number;
  /** Part of the poll failed. What came back is kept, and the source's health shows this. */
  problem?: string;
}

export interface HookRequest {
  /** The decoded path segments after `/webhook/<source>` or `/hooks`. */
  path: string[];
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  /** As sent, and expanded if it was compressed. `headers` then has no `content-encoding`. */
  body: Buffer;
  /** The bytes that were sent, if they were compressed. */
  compressed?: Buffer;
  /** It comes from `orgloop hook`, which proved that it can read the daemon's own files. */
  local?: boolean;
}

export interface HookResult {
  /** Those with no `cause` get the request's `X-OrgLoop-Wake`. */
  events: Emission[];
  /** The request's signature was checked and is right. */
  verified: boolean;
  /** The body of the 200, as text or JSON, given the stored events' ids. Default: `{ok: true, event_id}`. */
  reply?(ids: string[]): unknown;
}

/** Thrown by `receive` to answer with an error and store nothing. */
export class HookRefusal extends Error {
  override readonly name = 'HookRefusal';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export interface Source extends Instance {
  /** One poll runs at a time. `cursor` is undefined at first. A throw counts against health, and is tried again. */
  poll?(cursor: unknown, signal: AbortSignal): Promise<PollResult>;
  /** Turns the checkpoint that OrgLoop 0.7.9 left for this source into a first cursor. */
  adopt?(checkpoint: string, savedAt?: string): unknown;
  receive?(request: HookRequest): HookResult | Promise<HookResult>;
}

export function defineSource<Config>(definition: Omit<SourceDefinition<Config>, 'role'>): SourceDefinition<Config> {
  return { role: 'source', ...definition };
}
