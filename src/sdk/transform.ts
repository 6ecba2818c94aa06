import type { OrgEvent } from '../graph/event';
import type { Meaning, MeaningContext } from './meaning/step';
import type { AnyConfig, Definition, Instance, PluginContext } from './plugin';

export interface TransformDefinition<Config = AnyConfig> extends Definition<Config, Transform, TransformSetup> {
  role: 'transform';
  /**
   * It runs outside code or programs. It runs outside the router's turns, so that it delays no other route, and replay
   * reuses its recorded decisions instead of running it.
   */
  external?: boolean;
  /** Its instances have a `memoryKey`, so a plan says that the memory goes when a route is removed. */
  remembers?: boolean;
  /**
   * What its failure means where no `on_error` is written. A `guard` holds the event. A `condition` that cannot be
   * evaluated is not met, which drops it. `never` is for one that cannot fail. Without this, the route's actor decides.
   */
  failure?: 'guard' | 'condition' | 'never';
  /** What it does to any event, for reach. Without this it is opaque. */
  meaning?(config: Config, context: MeaningContext): Meaning | Promise<Meaning>;
}

export interface TransformSetup extends PluginContext {
  /** The config as the YAML has it, with `${VARIABLE}` references. Reasons quote this, never a resolved value. */
  written: AnyConfig;
}

export interface TransformContext {
  route: string;
  actor: string;
  /** When the event was received, or when it was released or its deferral ended. */
  now: number;
  /** The present, which after downtime or behind a backlog is later than `now`. */
  judgedAt: number;
  /** What this route remembers under the event's `memoryKey`, unless that has expired. */
  remembered: unknown;
}

export type Verdict =
  | {
      action: 'pass';
      /** A changed copy. The engine keeps `id`, `source`, `trace_id` and the trust marks as they were. */
      event?: OrgEvent;
      reason?: string;
      /** Saved under `memoryKey`, together with the wake, and only if the whole route admits the event. */
      remember?: { value: unknown; until: number };
    }
  | { action: 'drop'; reason: string }
  | { action: 'hold'; reason: string }
  /** The route tries the event again after `ms`. Outside code that has passed it does not run again. */
  | { action: 'defer'; reason: string; ms: number };

/**
 * One instance serves every route that uses the same config. The engine calls `apply` for a whole batch of events
 * before it awaits any, so an instance may gather them into one call. A throw is handled by `on_error`.
 */
export interface Transform extends Instance {
  /** While true, its routes are treated like those of an `external` transform. */
  readonly slow?: boolean;
  /** Its verdict depends on the moment, so it also judges again a deferred event that it has already passed. */
  readonly asksAgain?: boolean;
  /** Asks for durable memory. `apply` must then be synchronous and pure, and leave the event as it is. */
  memoryKey?(event: OrgEvent): string;
  apply(event: OrgEvent, context: TransformContext): Verdict | Promise<Verdict>;
}

export function defineTransform<Config>(
  definition: Omit<TransformDefinition<Config>, 'role'>,
): TransformDefinition<Config> {
  return { role: 'transform', ...definition };
}
