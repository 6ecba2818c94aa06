import type { SpendLimit } from '../base/units';
import type { Fingerprints } from '../control/api';
import type { Variables } from '../control/environment';
import type { PluginBuilder } from '../engine/plugin-builder';
import type { Routing } from '../engine/routing';
import type { Literals } from '../graph/literals';
import type { Revision, Uid } from '../graph/revision';
import type { ActorSpec, Settings, SourceSpec } from '../graph/specs';
import type { Actor, ActorDefinition } from '../sdk/actor';
import type { Logger } from '../sdk/logger';
import type { Environment } from '../sdk/plugin';
import type { Intake, Source } from '../sdk/source';
import type { LogSettings } from './daemon-log';

export interface LiveSource {
  uid: Uid;
  name: string;
  /** Its variables are resolved, except in `config`. */
  spec: SourceSpec;
  instance: Source;
  intake: Intake;
  intervalMs?: number;
  /** Identifies what the source watches, such as a repository. When it changes, the source's cursor starts afresh. */
  scope: string;
}

export interface LiveActor {
  uid: Uid;
  name: string;
  spec: ActorSpec;
  instance: Actor;
  definition: ActorDefinition;
  concurrency: number;
  spend?: SpendLimit;
  timeoutMs: number;
}

/** What an apply or a start read. A refresh changes one value and keeps this, so `.env` is not read again for it. */
export interface FirstReading {
  literals: Literals;
  /** By name, why an entry under `variables` could not be read. */
  errors: ReadonlyMap<string, string>;
}

export interface RevisionValues {
  values: Variables;
  reading: FirstReading;
}

/** One revision, ready to run: its plugins are built, its variables resolved and its routes indexed. */
export interface Topology extends RevisionValues {
  revision: Revision;
  settings: Settings;
  retentionMs: number;
  variables: Fingerprints;
  /** What scripts and plugins see, as of this apply. */
  env: Environment;
  /** What its new plugins have asked to do once it runs. */
  whenLive: (() => void)[];
  builder: PluginBuilder;
  routing: Routing;
  sources: Map<string, LiveSource>;
  /** Which source takes `/hooks/<namespace>`; `*` takes the rest. */
  namespaces: Map<string, LiveSource>;
  actors: Map<Uid, LiveActor>;
  loggers: Map<string, Logger>;
  logSettings: LogSettings;
}
