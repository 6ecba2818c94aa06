// What is wrong with a running project, as data. `status`, `doctor`, `why`, `top` and `/api/status` all show these.
import type { Address } from '../graph/address';
import type { FailureCause, Reason, RunFailure } from '../graph/reason';
import type { FailedStep } from '../graph/records';

/** A note may well be meant, so it does not count against the project's health. */
export type Severity = 'error' | 'warning' | 'note';

export type HealthLevel = 'ok' | 'degraded' | 'error';

type DaemonFacts =
  | { code: 'node_idle'; problem: string }
  | { code: 'store_fails'; error: string }
  | { code: 'daemon_fault'; what: string; error: string; since: number; stalls: boolean; dropped?: true }
  | { code: 'refresh_fails'; variable: string; error: string; since: number }
  | { code: 'revision_behind'; serial: number; latest: number };

type SourceFacts =
  | { code: 'polls_fail'; count: number; error?: string }
  | { code: 'requests_refused'; count: number; at: number; status: number; error: string }
  | { code: 'requests_unmatched'; count: number; at: number; error: string };

/** `until` is when the actor is next tried. */
type ActorFacts = {
  code: 'breaker_open' | 'attempt_failed';
  until?: number;
  error?: string;
  cause?: FailureCause;
};

type RunFacts = { code: 'run_failed'; outcome: RunFailure['code']; error: string };

type SpendFacts = { code: 'spend_reached'; limit: string; spentUsd: number; until: number };

type StepFacts = { code: 'step_fails'; error: string } & Omit<FailedStep, 'text'>;

/** `reason` is that of the oldest. */
type QueueFacts =
  | { code: 'paused' }
  | { code: 'dead_letters'; route: string; count: number; reason?: Reason }
  | { code: 'held_events'; route: string; count: number; reason?: Reason; routeRemoved: boolean }
  | { code: 'approval_needed'; route: string; count: number }
  | { code: 'budget_spent'; until: number; count: number; of: 'wake' | 'event' }
  | { code: 'no_wake_due'; route: string; count: number }
  | { code: 'queue_slow'; route: string; actor?: string; count: number; oldestAt: number };

/** The listener is the subject when a request named no source. */
export type Subject = Address | 'daemon' | 'listener';

/** `node` says which daemon is the subject, where there are several. */
export type HealthFinding = { severity: Severity; subject: Subject; node?: string } & (
  | DaemonFacts
  | SourceFacts
  | ActorFacts
  | RunFacts
  | SpendFacts
  | StepFacts
  | QueueFacts
);

export interface Health {
  level: HealthLevel;
  /** Errors, then warnings, then notes. */
  findings: HealthFinding[];
}

/** Whether stored events do not reach their actors while this lasts. */
export function stallsWork(finding: HealthFinding): boolean {
  return finding.code === 'daemon_fault' && finding.stalls;
}
