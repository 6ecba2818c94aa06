import type { JsonObject } from '../base/json';
import type { Emission, OrgEvent } from '../graph/event';
import type { FailureCause } from '../graph/reason';
import type { RunProgress, RunReport, TranscriptEntry } from '../graph/run';
import type { AnyConfig, Definition, Instance } from './plugin';
import type { Problem, Schema } from './schema';

export interface ActorDefinition<Config = AnyConfig> extends Definition<Config, Actor> {
  role: 'actor';
  /** It wakes a model, which costs money: it gets a default budget and a low concurrency, and is never cut short. */
  agent?: boolean;
  /** It runs programs, so on its routes a transform that fails holds the event unless `on_error` says otherwise. */
  holdsOnError?: boolean;
  /** How long one attempt may take unless the actor says otherwise. Default: 30s. */
  timeout?: string;
  /** A batch whose events' JSON is larger than this is split over several wakes. */
  maxWakeBytes?: number;
  /** The keys that a route's `then.config` may hold, besides the inbox keys and `launch_prompt`. */
  routeSchema?: Schema;
  /** The keys of `then.config` that it fills in for each event of a wake, so that they need not split a batch. */
  perEventKeys?: string[];
  /** What in a `then.config` that passed `routeSchema` could never be delivered. Both configs are as written. */
  checkRoute?(route: JsonObject, config: Config): Problem[];
  /** Why, with this config as written, it could send only one event of a batch or digest. */
  checkBatch?(config: Config): Pick<Problem, 'message' | 'help'> | undefined;
  /**
   * What `spend` can rely on with this config: runs that report their cost, or that also stop at `maxCostUsd`. A problem
   * says why it cannot rely on either. Without this, its runs report no cost.
   */
  costs?(config: Config): 'reported' | 'bounded' | Pick<Problem, 'message' | 'help'>;
  /** Its runs end in an `actor.stopped` from the system source. */
  reportsStop?: boolean;
  /** `orgloop hook` stays silent in its runs, so no coding-agent source hears of them. */
  silencesHooks?: boolean;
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

/** An actor's reply to one attempt. */
export type Delivery = (
  | { status: 'delivered'; reason?: string; failed?: false }
  /** The actor took it, and failed at the work. Unless a route takes one of its `events`, it becomes a dead letter. */
  | { status: 'delivered'; reason: string; failed: boolean }
  /** It was right to send nothing. */
  | { status: 'skipped'; reason: string }
  /** Another try may work. A throw means the same. */
  | {
      status: 'retry';
      reason: string;
      retryAfterMs?: number;
      /** The actor is well, but this wake's session or workspace is in use. Only this wake's key has to wait. */
      busy?: boolean;
    }
  /** No try ever will: the wake becomes a dead letter. */
  | { status: 'rejected'; reason: string }
) & {
  /** What sort of failure it was, if the actor can tell. */
  cause?: FailureCause;
  /** Kept with the wake, for the operator. */
  output?: string;
  /** Events for the system source, caused by this wake and committed with its result. */
  events?: Emission[];
  /** Present whenever a run began, however it ended: one that is tried again has also cost money. */
  run?: RunReport;
};

/** How an agent starts `orgloop mcp`. One of the variables is a secret, so they must stay out of any command line. */
export interface McpServer {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/**
 * What an actor is given for one try at a wake. `signal` is built on first use, since that is costly for each attempt.
 */
export interface Attempt {
  /**
   * Aborts when the time is up (with a reason named `TimeoutError`) or the daemon stops. The actor then has a few
   * seconds to end its work and return.
   */
  readonly signal: AbortSignal;
  /** Calls `listener` at that same moment. */
  onAbort(listener: (reason: Error) => void): void;
  /** The most that this run may spend. An actor that can bound a run stops it there, with the outcome `max_budget`. */
  readonly maxCostUsd?: number;
  /** Takes each step of a run as it happens. */
  transcribe?(entry: TranscriptEntry): void;
  /** Takes a way to ask what the run has used so far, which is all that is left of it if the daemon dies. */
  watchProgress?(read: () => RunProgress): void;
  /** Lets the run use `orgloop mcp` until the attempt ends. */
  openTools?(): Promise<McpServer>;
}

/** Retries, timeouts, rates, concurrency and the circuit breaker belong to the daemon. */
export interface Actor extends Instance {
  deliver(wake: Wake, attempt: Attempt): Promise<Delivery>;
  /** What it would be told, for the person who approves the wake. Default: the prompt and the events, as JSON. */
  preview?(wake: Wake): string;
  /**
   * No more wakes will come for `key`, so the actor removes what it keeps for it. It waits for a run with that key to
   * end. A workspace that holds unpushed work is `kept`.
   */
  endKey?(key: string): Promise<'removed' | 'kept' | 'none'>;
}

export function defineActor<Config>(definition: Omit<ActorDefinition<Config>, 'role'>): ActorDefinition<Config> {
  return { role: 'actor', ...definition };
}
