// What one run of an agent or a program did, as its actor reports it.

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
