// The control API: a POST to a method's path with its one argument as JSON, answered with `{result}` or `{error}`.

import type { Address } from '../graph/address';
import type { ApprovalDecision, ApprovalNeed, ApprovalVerdict } from '../graph/approval';
import type { Emission, OrgEvent } from '../graph/event';
import type { Graph, GraphPatch } from '../graph/graph';
import type { LogEntry } from '../graph/log-entry';
import type { FailureCause, ReasonCode } from '../graph/reason';
import type { FailedStep, NodeRecord, SpendState } from '../graph/records';
import type { RunRecord } from '../graph/run';
import type { TokenRecord, TokenRole } from '../graph/token';
import type { PlanNotes } from '../plan/plan';
import type { QueueSelector, Records } from '../store/queries';

/** By variable name, a keyed hash of its value, which shows that it changed and nothing else. Unset ones are absent. */
export type Fingerprints = Record<string, string>;

/** The applied revision. `state.json` holds exactly this. Before the first apply, `serial` is 0. */
export interface AppliedState {
  format_version: 1;
  /** Tells one state folder's history from another's. */
  lineage: string;
  serial: number;
  /** The graph's, or before the first apply the one that the daemon was started for. */
  environment?: string;
  graph: Graph;
  variables: Fingerprints;
}

export type EnvFile = '.env' | `.env.${string}`;

/** A variable as the daemon would take it from its environment or `.env` now. Unset ones are absent. */
export type VisibleVariables = Record<
  string,
  { from: 'environment' | EnvFile; fingerprint: string; empty: boolean } & Pick<SourcedVariable, 'unresolved'>
>;

/** An entry under `variables` that a daemon has read. */
export interface SourcedVariable {
  name: string;
  /** Its refreshes fail, so it has the value from before `since`. */
  failure?: { error: string; since: number };
  /** The secret store to which its value is only a reference, as `op://…` is. */
  unresolved?: string;
}

export interface ApplyRequest {
  /** What the plan compared with. `lineage` is absent if nothing had been applied. */
  base: { lineage?: string; serial: number };
  patch: GraphPatch;
  /** The secrets that are written in the YAML, by name. Those that the daemon already has may be left out. */
  literals: Record<string, string>;
  /** The variables whose change of value the plan showed, with the fingerprint that it saw. Any other is refused. */
  variables: Fingerprints;
  /** The daemon may go to another project or environment. */
  rename?: boolean;
  commit?: string;
  pullRequest?: string;
  /** Kept for `show SERIAL`. */
  notes?: PlanNotes;
  /** What it undoes is held from now on. */
  isRollback?: boolean;
  /** Its plan showed what it brings back of earlier rollbacks, and that was accepted. */
  liftsHolds?: boolean;
  summary: string;
}

export interface ApplyResult {
  lineage: string;
  serial: number;
  /** False when there was nothing to change, and the serial stayed. */
  changed: boolean;
  /** The entries under `variables` that gave another value when the apply read them. */
  newValues?: string[];
  hookUrl?: string;
}

export interface SourceHealth {
  name: string;
  plugin: string;
  polled: boolean;
  /** Where it takes requests, if it does. */
  paths: string[];
  pollInterval?: string;
  status: 'healthy' | 'degraded' | 'unhealthy';
  /** Counts are since this daemon started. */
  events: number;
  lastEventAt?: number;
  lastPollAt?: number;
  lastGoodPollAt?: number;
  nextPollAt?: number;
  /** Failed polls in a row, and in all. */
  failures: number;
  errors: number;
  lastError?: string;
  /** Requests that were turned away, as for a wrong signature. */
  refused: number;
  /** `reason` is `status` and `error` together. */
  lastRefusal?: { at: number; status: number; error: string; reason: string };
}

export interface ActorHealth {
  name: string;
  plugin: string;
  inFlight: number;
  concurrency: number;
  delivered: number;
  failed: number;
  /** While its breaker is open or it asked us to wait: when it is next tried. */
  blockedUntil?: number;
  breakerOpen: boolean;
  spend?: SpendState;
  /** Which node delivers to it, where there are several. */
  node?: string;
  lastErrorCode?: ReasonCode;
  lastCause?: FailureCause;
  lastError?: string;
}

export interface RouteActivity {
  name: string;
  matched: number;
  dropped: number;
  wakes: number;
  lastMatchAt?: number;
  /** Since the daemon started, or an apply last changed the route or its transforms. */
  failedSteps?: FailedStep[];
}

/** Work of the daemon's own that failed when it was last tried. Unless `dropped`, it is tried again. */
export interface Fault {
  /** Such as "Cannot route events". */
  what: string;
  error: string;
  since: number;
  /** Stored events do not reach their actors meanwhile. */
  stalls: boolean;
  /** A logger's destination refused entries for good, so they are not sent again. */
  dropped?: true;
}

/** Requests to a `/webhook` or `/hooks` path that no source has: how many, and the latest. */
export interface Misdirected {
  count: number;
  at: number;
  reason: string;
}

/** One daemon's part. With SQLite there is one. */
export interface NodeStatus extends NodeRecord {
  /** Why its store cannot be written, while that is so. */
  storeError?: string;
  /** Why it does no work, on PostgreSQL: it cannot run the latest revision, or does not answer. */
  problem?: string;
  faults?: Fault[];
  variables?: SourcedVariable[];
  /** It has been told to stop, and waits for the runs with these ids. */
  stopping?: { runs: string[] };
}

/** How far the daemon has come with the plugins of a revision that is not live yet. */
export interface Preparation {
  current?: Address;
  ready: Address[];
}

export interface DaemonStatus extends NodeStatus {
  project: string;
  environment?: string;
  projectDir: string;
  lineage: string;
  now: number;
  /** A label: `sqlite` or `postgres`. */
  store: string;
  /** Other daemons can share the store. */
  clustered: boolean;
  counts: { sources: number; actors: number; routes: number; transforms: number; loggers: number };
  sources: SourceHealth[];
  actors: ActorHealth[];
  /** Only the routes that have matched since the start. */
  routes: RouteActivity[];
  nodes: NodeStatus[];
  misdirected?: Misdirected;
  preparing?: Preparation;
}

export interface ProbeReport {
  address: Address;
  category: 'credential' | 'service' | 'dependency';
  status: 'ok' | 'warning' | 'error';
  detail: string;
  fix?: string;
  identity?: string;
  scopes?: string[];
}

export interface NewToken extends Pick<TokenRecord, 'name' | 'role' | 'scope'> {
  lifetimeMs?: number;
}

export interface InboxPrompt {
  launch_prompt: string;
  /** The ids of the events that it is for. */
  events: string[];
}

export interface InboxPage {
  events: OrgEvent[];
  remaining: number;
  launch_prompt?: string;
  /** Present when the events differ in their prompts. `launch_prompt` then has them all, each under its events' ids. */
  prompts?: InboxPrompt[];
  /** Hand this to `inboxAcknowledge` once the events are safe; until then they stay in the inbox. */
  receipt: { key: string; items: { seq: number; route: number }[] };
}

/** A wake that waits for a person. */
export interface ApprovalRequest extends ApprovalNeed {
  id: string;
  route: string;
  actor: string;
  key?: string;
  /** The ids of its events. */
  events: string[];
  since: number;
  /** A line for each key of the route's `then.config`, with its placeholders filled in. */
  settings: string[];
  /** What the actor would be told. */
  message: string;
  /** Stands for the actor, the settings and the message. */
  digest: string;
}

export interface DecisionRequest {
  /** The wake's. */
  id: string;
  verdict: ApprovalVerdict;
  /** The `digest` of what the person was shown. The decision is refused if that has changed since. */
  shown: string;
}

export interface ControlApi extends Records {
  status(): Promise<DaemonStatus>;
  state(): Promise<AppliedState>;
  /** With `environment`, as they would be after an apply of that one; null stands for none. */
  variables(query: { names: string[]; environment?: string | null }): Promise<VisibleVariables>;
  /** Whether each of these secrets written in the YAML has that value. One call takes no more than have been applied. */
  sameLiterals(query: { candidates: { name: string; value: string }[] }): Promise<boolean[]>;
  /** Refused whole, with code `stale-plan` or `apply-refused`, or live when it returns. */
  apply(request: ApplyRequest): Promise<ApplyResult>;
  /** Returns at once. The daemon starts no more wakes, and stops when its runs have ended; `now` ends them. */
  stop(request?: { now?: boolean }): Promise<void>;
  emit(request: { source: string; events: Emission[] }): Promise<{ ids: string[] }>;
  /** Log entries after the position `after`, waiting a while for some. With no `after`, only the current position. */
  tail(query: { after?: number }): Promise<{ entries: LogEntry[]; position: number; missed: number }>;
  probe(request: { address: Address; offline: boolean }): Promise<ProbeReport[]>;
  /** Queues dead wakes again, and makes queued ones due now. */
  retry(selector: QueueSelector): Promise<{ count: number }>;
  /** Sends held events through their route again, as it is now. */
  release(selector: QueueSelector): Promise<{ count: number }>;
  discard(selector: QueueSelector): Promise<{ count: number }>;
  pause(request: { address: Address | Address[]; paused: boolean }): Promise<{ changed: Address[] }>;
  /** Makes all that waits on a batch or digest route due now. The budget still holds. */
  run(request: { route: string }): Promise<{ events: number; wakes: number; waiting: number }>;
  /** Ends a run, on whichever node it is, and returns once its wake has been discarded. */
  cancelRun(request: { id: string }): Promise<RunRecord>;
  /** `id` is that of an unapproved wake, or of one of its events. */
  approvalRequest(query: { id: string }): Promise<ApprovalRequest>;
  decide(request: DecisionRequest): Promise<ApprovalDecision>;
  inboxes(): Promise<{ key: string; pending: number }[]>;
  /** With `actor`, only the events that wait for that actor, and the prompt as its model would get it. */
  inboxRead(query: { key: string; limit?: number; actor?: string }): Promise<InboxPage>;
  inboxAcknowledge(request: Pick<InboxPage, 'receipt'>): Promise<{ count: number; routes: string[] }>;
  tokens(): Promise<TokenRecord[]>;
  createToken(request: NewToken): Promise<TokenRecord & { token: string }>;
  revokeToken(request: { name: string }): Promise<TokenRecord>;
}

export type Method = keyof ControlApi;

/**
 * Methods whose argument or result has changed since version 1. A command and a daemon of different releases then
 * refuse each other for these, and do not misread each other, while `stop` and the rest still work.
 */
const VERSIONS: Partial<Record<Method, number>> = { apply: 2, createToken: 2, pause: 2, events: 2, queue: 2 };

export function pathOf(method: Method): string {
  return `/v${VERSIONS[method] ?? 1}/${method}`;
}

export const OTHER_RELEASE_HELP =
  'The command and the daemon are of different releases. After an upgrade, restart the daemon: "orgloop stop", then "orgloop start --resume --daemon".';

/** The least role that may call each method. One that changes anything also needs an entry in `daemon/calls/changes.ts`. */
export const METHOD_ROLES = {
  events: 'read',
  queue: 'read',
  backlog: 'read',
  runs: 'read',
  transcript: 'read',
  runTotals: 'read',
  history: 'read',
  audit: 'read',
  revision: 'read',
  rollbackHolds: 'read',
  graphAt: 'read',
  movesBackTo: 'read',
  status: 'read',
  state: 'read',
  variables: 'read',
  sameLiterals: 'read',
  tail: 'read',
  probe: 'read',
  approvalRequest: 'read',
  inboxes: 'read',
  inboxRead: 'read',
  apply: 'apply',
  stop: 'apply',
  emit: 'apply',
  retry: 'operate',
  release: 'operate',
  discard: 'operate',
  pause: 'operate',
  run: 'operate',
  cancelRun: 'operate',
  decide: 'operate',
  inboxAcknowledge: 'operate',
  tokens: 'apply',
  createToken: 'apply',
  revokeToken: 'apply',
} as const satisfies Record<Method, TokenRole>;
