// `orgloop/sdk`: what a plugin in a package of its own is written against.
import type { Clock } from '../../base/clock';
import type { JsonObject } from '../../base/json';
import type { Actor, ActorDefinition } from '../actor';
import { Sender, type Signing } from '../hooks/sender';
import type { Logger } from '../logger';
import type { Factory } from '../plugin';
import type { JsonSchema } from '../schema';
import type { Source as BuiltInSource, HookRequest, Intake } from '../source';
import type { Transform as BuiltInTransform } from '../transform';

export type { Clock } from '../../base/clock';
export { parseDuration } from '../../base/units';
export { CAUSE, type Emission, type EventType, type OrgEvent, type Provenance } from '../../graph/event';
export type { LogEntry } from '../../graph/log-entry';
export type { Actor, Attempt, Delivery, Wake } from '../actor';
export { type Lifecycle, lifecycleEvent, lifecycleOfExit, type SessionReport } from '../agents/lifecycle';
export { buildMessage, buildMessageWithin } from '../agents/message';
export type { Finding, PluginContext } from '../plugin';
export { HookRefusal, type HookRequest, type HookResult, type PollResult } from '../source';
export type { TransformContext, Verdict } from '../transform';
export type { JsonSchema, Logger };

export type Source = Omit<BuiltInSource, 'adopt'>;
export type Transform = Omit<BuiltInTransform, 'memoryKey' | 'slow'>;

interface Plugin<Role, Config, Instance> {
  role: Role;
  /** JSON Schema, draft-07. The config is checked against it, and its defaults are filled in. */
  schema?: JsonSchema;
  /** Runs at each apply that changes the node, and after a crash. If it throws, the apply is refused. */
  create: Factory<Config, Instance>;
}

export interface SourcePlugin<Config = JsonObject> extends Plugin<'source', Config, Source> {
  /** `poll` if it has a `poll` method, `push` if it has `receive`. */
  intake: Omit<Intake, 'namespaces'>;
}
export interface ActorPlugin<Config = JsonObject>
  extends Plugin<'actor', Config, Actor>,
    Pick<ActorDefinition, 'agent' | 'timeout' | 'maxWakeBytes'> {}
export type TransformPlugin<Config = JsonObject> = Plugin<'transform', Config, Transform>;
export type LoggerPlugin<Config = JsonObject> = Plugin<'logger', Config, Logger>;
export type AnyPlugin = SourcePlugin | ActorPlugin | TransformPlugin | LoggerPlugin;

export function defineSource<Config>(plugin: Omit<SourcePlugin<Config>, 'role'>): SourcePlugin<Config> {
  return { role: 'source', ...plugin };
}

export function defineActor<Config>(plugin: Omit<ActorPlugin<Config>, 'role'>): ActorPlugin<Config> {
  return { role: 'actor', ...plugin };
}

export function defineTransform<Config>(plugin: Omit<TransformPlugin<Config>, 'role'>): TransformPlugin<Config> {
  return { role: 'transform', ...plugin };
}

export function defineLogger<Config>(plugin: Omit<LoggerPlugin<Config>, 'role'>): LoggerPlugin<Config> {
  return { role: 'logger', ...plugin };
}

/** Gives a `HookResult`'s `verified`: false with no secret, true for a right signature. Otherwise it throws a 401. */
export function verifySignature(request: HookRequest, signing: Signing, clock: Clock): boolean {
  return new Sender(signing, clock).verify(request);
}
