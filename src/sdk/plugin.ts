// What every plugin has. A definition is light, since every command loads all of them; whatever runs only in the
// daemon sits behind `load`.
import type { Clock } from '../base/clock';
import type { JsonObject } from '../base/json';
import type { ConfigChange, RiskNote } from '../graph/risk';
import type { Problem, Schema } from './schema';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface VariableHelp {
  description: string;
  help_url?: string;
}

export interface Definition<Config, Instance, Context = PluginContext> {
  /** The short name, as the graph keeps it. */
  name: string;
  /** Other names that it answers to, such as its OrgLoop 0.7.9 package name. */
  aliases?: string[];
  schema: Schema<Config>;
  /**
   * What the schema cannot say. Runs on a config that passed the schema: in the compiler, where any value may still
   * be a `${VARIABLE}` string (skip those: see `hasReference`), and again in the daemon with every value resolved.
   */
  check?(config: Config): Problem[] | Promise<Problem[]>;
  /** Fills in the defaults that depend on other keys, so that the plan shows them like the schema's own. */
  complete?(config: Config): Config;
  /** What in a change to its config a reviewer should look at twice. The plan shows these among its risks. */
  risks?(change: ConfigChange<Config>): RiskNote[];
  /** By config key: what a variable used there is for, and where to get one. */
  variables?: Record<string, VariableHelp>;
  /** The factory runs while the old graph still serves, so it starts nothing. If it throws, the apply is refused. */
  load(): Promise<Factory<Config, Instance, Context>>;
}

export type Factory<Config, Instance, Context = PluginContext> = (
  config: Config,
  context: Context,
) => Instance | Promise<Instance>;

/** A program that is part of the graph: its path from the project's root, and its text as it was applied. */
export interface AppliedProgram {
  path: string;
  content: string;
  /** No copy of its text may be left on disk. */
  secret?: boolean;
}

export interface PluginContext {
  /** The node's name. */
  name: string;
  /** Relative paths in a config start here. */
  projectDir: string;
  /** The daemon's state folder, from which agents must be kept. Only built-in plugins are told. */
  stateDir?: string;
  /** The folder around it that holds the state, and so the tokens, of the project's other environments too. */
  stateRoot?: string;
  /** A private folder for this node's files, which may not exist yet. Losing it must lose no event. */
  dataDir: string;
  /** The node's script, or the file of the project that its config runs. Start it through `process/applied-program`. */
  program?: AppliedProgram;
  /** A source's `poll.interval`, as it was written when the instance was made. */
  pollInterval?: string;
  clock: Clock;
  /** The daemon's environment over the project's `.env`, less the daemon's own tokens. */
  env(): Environment;
  /** For the factory: runs `task` once the apply has gone through. Absent where nothing goes live, as in `doctor`. */
  whenLive?(task: () => void): void;
  /** Tells the operator, through the loggers. */
  warn(message: string): void;
  /**
   * For a logger: `status` and `doctor` show why it cannot write, until this is called without a reason. With `dropped`,
   * it has given up on the entries that were refused.
   */
  failing?(reason?: string, outcome?: { dropped: boolean }): void;
  /** Keeps a secret that was obtained at run time out of every log, record and reply. */
  conceal(secret: string): void;
}

/** One finding of a probe. */
export interface Finding {
  category: 'credential' | 'service' | 'dependency';
  status: 'ok' | 'warning' | 'error';
  detail: string;
  /** The command or edit that fixes it. */
  fix?: string;
  identity?: string;
  scopes?: string[];
}

export interface Instance {
  /** A harmless check for `doctor`. It never wakes an actor or changes anything. `offline` forbids the network. */
  probe?(options: { signal: AbortSignal; offline: boolean }): Promise<Finding[]>;
  /** Called once the node has been replaced or removed and its work under way has ended. */
  close?(): void | Promise<void>;
}

export type AnyConfig = JsonObject;
