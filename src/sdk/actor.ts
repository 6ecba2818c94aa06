import type { JsonObject } from '../base/json';
import type { Emission, OrgEvent } from '../graph/event';
import type { AnyConfig, Definition, Instance } from './plugin';
import type { Problem, Schema } from './schema';

export interface ActorDefinition<Config = AnyConfig> extends Definition<Config, Actor> {
  role: 'actor';
  /** It wakes a model, which costs money: it gets a default budget and a low concurrency, and is never cut short. */
  agent?: boolean;
  /** How long one attempt may take unless the actor says otherwise. Default: 30s. */
  timeout?: string;
  /** A batch whose events' JSON is larger than this is split over several wakes. */
  maxWakeBytes?: number;
  /** The keys that a route's `then.config` may hold, besides the inbox keys and `launch_prompt`. */
  routeSchema?: Schema;
  /** What in a `then.config` that passed `routeSchema` could never be delivered. Both configs are as written. */
  checkRoute?(route: JsonObject, config: Config): Problem[];
  /** Its runs end in an `actor.stopped` from the system source. */
  reportsStop?: boolean;
}

/** The same on every try, so an actor that builds its request from this alone sends an identical body. */
export interface Wake {
  /** Also the idempotency key. */
  id: string;
  route: string;
  /** Oldest first; never empty. */
  events: readonly OrgEvent[];
  /** The newest. */
  event: OrgEvent;
  /** It comes from a batch or a digest, even if that holds one event. */
  batched: boolean;
  /** Its one event is the daemon's own notice that an inbox has something in it. */
  notice?: boolean;
  key?: string;
  /** The route's prompt without its front matter, else `then.config.launch_prompt`. */
  prompt?: string;
  /** Absolute. */
  promptFile?: string;
  /** The prompt's front matter, as YAML text. */
  frontMatter?: string;
  /** The route's `then.config`, with `{{placeholders}}` filled from `event`. Treat the filled values as data. */
  config: JsonObject;
  /** The same before filling, for an actor that must escape what comes from the event. */
  rawConfig: JsonObject;
}

export type Delivery = (
  | { status: 'delivered'; reason?: string; failed?: false }
  /** The actor took it, and was seen to fail at the work. It is not tried again, but the operator is told. */
  | { status: 'delivered'; reason: string; failed: boolean }
  /** It was right to send nothing. */
  | { status: 'skipped'; reason: string }
  /** Another try may work. A throw means the same. */
  | { status: 'retry'; reason: string; retryAfterMs?: number }
  /** No try ever will: the wake becomes a dead letter. */
  | { status: 'rejected'; reason: string }
) & {
  /** Kept with the wake, for the operator. */
  output?: string;
  /** Events for the system source, caused by this wake and committed with its result. */
  events?: Emission[];
};

/** Cheaper to make per attempt than an `AbortSignal`, which is built only for those who ask. */
export interface Attempt {
  /**
   * Aborts when the time is up (with a reason named `TimeoutError`) or the daemon stops. The actor then has a few
   * seconds to end its work and return.
   */
  readonly signal: AbortSignal;
  /** Calls `listener` at that same moment. */
  onAbort(listener: (reason: Error) => void): void;
}

/** Retries, timeouts, rates, concurrency and the circuit breaker belong to the daemon. */
export interface Actor extends Instance {
  deliver(wake: Wake, attempt: Attempt): Promise<Delivery>;
}

export function defineActor<Config>(definition: Omit<ActorDefinition<Config>, 'role'>): ActorDefinition<Config> {
  return { role: 'actor', ...definition };
}
