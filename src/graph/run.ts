// What one run of an agent or a program did, as its actor reports it and as the store keeps it.
import type { Reason } from './reason';

/** Why the model could not be used. None of these says anything about the wake, so it is tried again. */
export type Outage = 'overloaded' | 'rate_limit' | 'authentication' | 'billing' | 'unreachable';

export type RunOutcome =
  | { code: 'completed' }
  | { code: 'outage'; outage: Outage }
  /** The daemon ended it, to stop or to cancel it. */
  | { code: 'interrupted' }
  | { code: 'timeout' }
  | { code: 'max_turns' }
  /** It reached the most that one run may spend. */
  | { code: 'max_budget' }
  /** It tried to change something, and was allowed none of its changes. */
  | { code: 'permission_denied' }
  /** The agent reported any other error. */
  | { code: 'agent_error' }
  /** The program exited with a status other than 0, where 128 + N stands for signal N. */
  | { code: 'exit_status'; status: number };

/** The four counts do not overlap: `input` leaves out what was read from or written to the cache. */
export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** A use of a tool that the agent's permissions refused. */
export interface Denial {
  tool: string;
  input: unknown;
}

export interface RunCommit {
  sha: string;
  subject: string;
}

/** Every figure is this run's own, also when it continued a session. Its texts may still hold secrets. */
export interface RunReport {
  outcome: RunOutcome;
  /** The agent's own id for its conversation. */
  sessionId?: string;
  resumed?: boolean;
  model?: string;
  turns?: number;
  tokens?: Tokens;
  /** Absent when the agent reported none and the actor has no `prices`. */
  costUsd?: number;
  /** How often each tool was used. */
  tools?: Record<string, number>;
  denials?: Denial[];
  /** What the run committed in its workspace, oldest first. */
  commits?: RunCommit[];
  workspace?: { path: string; branch: string };
}

/** One step of a run. Its text may still hold secrets. */
export interface TranscriptEntry {
  /** `stdout` and `stderr` are lines that a program printed; the others are steps of an agent's conversation. */
  kind: 'prompt' | 'message' | 'tool_call' | 'tool_result' | 'stdout' | 'stderr';
  text: string;
  /** The tool's name, for a call. */
  tool?: string;
  /** For a result. */
  failed?: boolean;
}

/** What a run has used so far. */
export type RunProgress = Pick<RunReport, 'sessionId' | 'model' | 'turns' | 'tokens' | 'costUsd' | 'tools'>;

/** The outcomes that only the daemon can tell. */
export type RunEnding =
  | RunOutcome
  /** It was ended on purpose, and its wake is not tried again. */
  | { code: 'cancelled' }
  /** Its daemon died, so its figures and its end are the last that were stored. */
  | { code: 'lost' };

export type EndedRun = Omit<RunReport, 'outcome'> & { outcome: RunEnding; reason?: Reason };

/** A run as it is stored, without secrets. Each attempt of a wake that starts one has its own. */
export interface RunRecord extends Omit<RunReport, 'outcome'> {
  id: string;
  /** The wake's id. */
  wake: string;
  route: string;
  actor: string;
  key?: string;
  /** The machine that it ran on. */
  host: string;
  startedAt: number;
  /** This and `outcome` are absent while it runs. */
  endedAt?: number;
  outcome?: RunEnding;
  /** What its wake was given as the result of this attempt. */
  reason?: Reason;
  /** Its agent never said what it cost, so `costUsd` is its tokens at the price of an earlier run's. */
  costEstimated?: true;
}

export interface TranscriptRecord extends TranscriptEntry {
  /** Counts from 1. A gap shows where the middle of a long transcript was left out. */
  position: number;
  at: number;
}

/** One actor's runs over some time. */
export interface RunTotals {
  actor: string;
  runs: number;
  costUsd: number;
}

/** More runs than are ever under way at once, as the limit of a query for them all. */
export const MOST_RUNNING = 10_000;
