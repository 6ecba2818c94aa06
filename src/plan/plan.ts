// A plan is plain data: a file can hold it, and every view draws from it alone.

import type { Diagnostic } from '../base/diagnostic';
import type { InEnvironments } from '../base/environments';
import type { Address } from '../graph/address';
import type { GraphPatch } from '../graph/graph';
import type { ReachChange } from '../graph/reach';
import type { QueueState, RevisionRecord } from '../graph/records';
import type { Replay } from '../graph/replay';
import type { Risk } from '../graph/risk';
import type { Scalar } from '../graph/specs';
import type { Modules } from './instances';

export type Action = 'add' | 'change' | 'move' | 'remove';

/** One value that differs. `before` is absent on a new field, and `after` on one that goes. */
export interface Field extends InEnvironments {
  path: string;
  before?: unknown;
  after?: unknown;
  /** The value that takes effect on the side where the field is absent. */
  default?: Scalar;
  /** It holds a secret that is written in the YAML, and reads "(sensitive)". */
  sensitive?: true;
  /** The YAML is the same, but this variable in it has another value. */
  variable?: string;
  /** Unified diff of a prompt, a script or a text of several lines. */
  diff?: string;
  /** In place of `diff`: the earlier node that shows the very same one. */
  same_as?: Address;
}

/** What a change does to work that is under way. */
export interface Effect extends InEnvironments {
  code:
    | 'dead-letters'
    | 'retried'
    | 'redirected'
    | 'reconfigured'
    | 'unaffected'
    | 'rescheduled'
    | 'memory-lost'
    | 'cursor-lost'
    | 'cursor-kept'
    | 'endpoint'
    | 'pause-lost'
    | 'carried';
  message: string;
  /** The states of the unfinished work that it concerns. */
  states?: QueueState[];
  /** How many wakes or events it concerns, when the store could be asked. */
  count?: number;
}

export interface Change extends InEnvironments {
  address: Address;
  action: Action;
  /** Where a moved node was. */
  from?: Address;
  /** The node in a few words. */
  detail: string;
  fields: Field[];
  /** The routes that use it. */
  routes: string[];
  effects: Effect[];
  /** So many routes are added that only JSON lists this one's fields. */
  terse?: true;
}

/** The most wakes that an agent can get in an hour, over all of its routes. It is `unknown` if a variable sets it. */
export interface WakeLimit extends InEnvironments {
  actor: string;
  before: number | 'unlimited' | 'unknown';
  after: number | 'unlimited' | 'unknown';
  /** Its `spend` after the change, and what decides how far runs that are under way together can pass that. */
  spend?: { limit: string; concurrency: number | string; bounded: boolean };
}

/** The changed part of the graph, cut to a size that can be drawn. */
export interface Picture {
  edges: { from: Address; to: Address; action: 'add' | 'remove' | 'keep' }[];
  /** Routes that are affected but not drawn. */
  omitted: number;
}

/** What the project was compared with. */
export type Baseline =
  | { kind: 'daemon' | 'stopped'; lineage: string; serial: number }
  | { kind: 'file'; path: string; lineage: string; serial: number }
  | { kind: 'ref'; ref: string }
  | { kind: 'folder'; path: string }
  /** The plan is the one that made this revision, and compares with the one before it. */
  | { kind: 'history'; revision: RevisionRecord }
  | { kind: 'nothing' };

/** Whose a daemon is. */
export interface DaemonName {
  /** The manifest's `metadata.name`. */
  project?: string;
  environment?: string;
  /** Absent if it is on this machine. */
  url?: string;
}

export interface Rename {
  from: DaemonName;
  to: DaemonName;
}

/** An entry for `moved`, in the names of the file that it belongs in. */
export interface Suggestion {
  from: string;
  to: string;
  /** Absent if the plan is not of the project's files, as for a rollback. */
  file?: string;
}

export type Summary = Record<Action, number>;

export interface Plan {
  baseline: Baseline;
  /** The daemon that was asked, or whose state was read. */
  daemon?: DaemonName;
  /** Present if an apply would give that daemon to another project or environment. */
  rename?: Rename;
  /** Present if this plan stands for those of several environments. It can then be shown, but not applied. */
  environments?: { name: string; summary: Summary }[];
  /** A change of `settings` counts as one change. */
  summary: Summary;
  /** Who wakes differently. Empty if nobody does, and absent from a first apply. */
  reach?: (ReachChange & InEnvironments)[];
  /** If nobody does: the changed transforms that go by earlier events, which reach does not compare. */
  rememberingSteps?: string[];
  /** Absent if the project has no modules, or the plan is not of its files. */
  modules?: Modules;
  settings: Field[];
  /** By kind, then by name. */
  changes: Change[];
  unchanged: { address: Address; detail: string }[];
  risks: (Risk & InEnvironments)[];
  wakeLimits: WakeLimit[];
  /** The variables that must be set now, and did not have to be before. */
  newVariables: ({ name: string; used_by: (Address | 'settings')[] } & InEnvironments)[];
  /** `moved` entries for nodes that are removed, and added again under another name. */
  suggestions: Suggestion[];
  warnings: Diagnostic[];
  picture: Picture;
  /** Where the first changed nodes are declared. Finding that is slow, so it is filled in only on request. */
  places: Record<Address, { file: string; line: number; column: number }>;
  patch: GraphPatch;
  /** The variables whose value has changed, with the new fingerprint; empty for one that is no longer set. */
  variables: Record<string, string>;
  /** In a saved plan, the fingerprints of the new secrets that are written in the YAML. */
  literals?: Record<string, string>;
  /** What recorded events would come to, if that was asked. */
  replay?: Replay;
  /** The git commit that it was made from. */
  commit?: string;
}

/** What a plan says that the two graphs do not show. The daemon keeps it with the revision. */
export interface PlanNotes {
  risks: Risk[];
  effects: Record<Address, Effect[]>;
  /** The variables that got another value. */
  revalued: string[];
}
