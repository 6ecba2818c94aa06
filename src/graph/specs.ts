// What a node is once compiled. Specs are canonical plain data: two that mean the same are deeply equal.
// Durations, rates and sizes have one spelling, lists whose order means nothing are sorted, and an optional field
// is absent when it has its default (see `defaults.ts`). A plugin's `config` has its schema's defaults filled in.
// Any scalar but a name or a reference may be a string with `${VARIABLE}` references, until the daemon resolves it.
import type { JsonObject } from '../base/json';
import type { EventType } from './event';

export type Scalar = string | number | boolean | null;
export type ErrorPolicy = 'pass' | 'drop' | 'hold';

/** A prompt, script or program: its path from the project's root, and the key of its text in `Graph.files`. */
export interface FileRef {
  path: string;
  /** For a prompt that is joined from several files, the paths of those after the first. */
  more?: string[];
  digest: string;
}

interface Named {
  name: string;
  description?: string;
  labels?: Record<string, string>;
  prevent_destroy?: true;
}

interface Plugged {
  /** A built-in's short name, or a third party's package name or `./path` from the project's root. */
  plugin: string;
  config: JsonObject;
  /** The program that the config names, if that is a text file of the project. */
  program?: FileRef;
  /** The same for a program that prints a credential, and so may hold one. `text` refers to a literal. */
  secret_program?: { path: string; text: string };
}

export interface SourceSpec extends Named, Plugged {
  kind: 'source';
  /** Present on every source that is polled (for a third party's, that may be), with `defaults.poll_interval` applied. */
  poll?: { interval: string };
  emits?: EventType[];
  /** Accepts unsigned requests even when the listener is reachable from other machines. */
  public?: true;
}

export interface ActorSpec extends Named, Plugged {
  kind: 'actor';
  concurrency?: number;
  timeout?: string;
  /** As in `$20/1d`. */
  spend?: string;
  /** Authors whose events are this actor's own output. */
  identities?: string[];
}

export interface TransformSpec extends Named, Plugged {
  kind: 'transform';
  /** Present when `plugin` is `script`, whose `config` is `{ timeout_ms }`. */
  script?: FileRef;
  /** Absent means `pass`, and for a `filter` it means `drop`. */
  on_error?: ErrorPolicy;
}

export interface LoggerSpec extends Named, Plugged {
  kind: 'logger';
}

export interface StepSpec {
  ref: string;
  on_error?: ErrorPolicy;
  /** Laid over the definition's config, key by key. Has no defaults filled in. */
  config?: JsonObject;
}

export interface WakeSpec {
  mode?: 'batch' | 'digest';
  key?: string;
  cooldown?: string;
  wait?: string;
  max_wait?: string;
  max_events?: number;
  /** A rate, or `none` to lift an agent's default budget. */
  budget?: string;
  schedule?: string;
  timezone?: string;
  approval?: 'never' | 'strangers' | 'always';
  /** The events, from the route's sources, that end a key. */
  until?: Pick<RouteSpec['when'], 'events' | 'kinds' | 'filter'>;
}

export interface DeliverySpec {
  max_rate?: string;
  queue_depth?: number;
  retry?: {
    max_attempts?: number;
    backoff?: 'exponential' | 'linear' | 'fixed';
    initial_delay?: string;
    max_delay?: string;
  };
  circuit_breaker?: { failure_threshold?: number; cooldown?: string };
}

export interface RouteSpec extends Named {
  kind: 'route';
  when: {
    source: string[];
    events?: EventType[];
    kinds?: string[];
    /** Dot path to the value wanted there; a list of two or more means any of them. */
    filter?: Record<string, Scalar | Scalar[]>;
    include_own?: true;
  };
  transforms?: StepSpec[];
  then: { actor: string; config?: JsonObject; delivery?: DeliverySpec };
  with?: { prompt_file: FileRef };
  wake?: WakeSpec;
}

export type PluginSpec = SourceSpec | ActorSpec | TransformSpec | LoggerSpec;
export type NodeSpec = PluginSpec | RouteSpec;

export const REACH_RULES = ['never', 'only', 'always'] as const;

export interface ReachRule {
  /** With no source in the list, it means every source. */
  when: RouteSpec['when'] & { unsigned?: boolean };
  /** An actor must fit both lists. In its name, `*` stands for any text. */
  reaches: { actor?: string[]; connector?: string[] };
}

/** It has exactly one rule. Policies are kept in the settings, so that a plan shows when one changes or goes. */
export interface PolicySpec extends Partial<Record<(typeof REACH_RULES)[number], ReachRule>> {
  description?: string;
  require?: { of: string[]; schema: JsonObject };
}

/** An entry under `variables`. It has either `file` or `command`. */
export interface VariableSource extends Pick<Plugged, 'secret_program'> {
  file?: string;
  command?: string | string[];
  refresh?: string;
}

/** What `metadata`, `defaults`, `variables` and `policies` say about the project as a whole. */
export interface Settings {
  name?: string;
  /** The environment that this graph was compiled for. */
  environment?: string;
  description?: string;
  event_retention?: string;
  max_hops?: number;
  /** The lowest level that reaches any logger. */
  log_level?: 'debug' | 'info' | 'warn' | 'error';
  variables?: Record<string, VariableSource>;
  /** By name. The daemon only keeps them, and never resolves a variable in one. */
  policies?: Record<string, PolicySpec>;
  /** Where OrgLoop 0.7.9 kept its checkpoints, which a source takes over on its first poll. */
  checkpoint?: { store?: 'memory'; dir?: string };
}
