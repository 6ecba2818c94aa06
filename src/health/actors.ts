// Findings about actors that fail, or that may spend no more.
import type { DaemonStatus } from '../control/api';
import { isRunFailure } from '../graph/reason';
import type { HealthFinding } from './finding';

export function actorFindings({ actors }: DaemonStatus): HealthFinding[] {
  return actors.flatMap(({ name, breakerOpen, blockedUntil, lastError, lastErrorCode, lastCause }): HealthFinding[] => {
    const facts = { subject: `actor.${name}`, until: blockedUntil, error: lastError, cause: lastCause } as const;
    if (breakerOpen) return [{ ...facts, severity: 'error', code: 'breaker_open' }];
    if (lastError === undefined) return [];
    if (!isRunFailure(lastErrorCode)) return [{ ...facts, severity: 'warning', code: 'attempt_failed' }];
    return [
      { severity: 'warning', subject: facts.subject, code: 'run_failed', outcome: lastErrorCode, error: lastError },
    ];
  });
}

export function spendFindings({ actors }: DaemonStatus): HealthFinding[] {
  return actors.flatMap(({ name, spend }): HealthFinding[] => {
    if (spend?.reachedUntil === undefined) return [];
    const { limit, spentUsd, reachedUntil: until } = spend;
    return [{ severity: 'warning', subject: `actor.${name}`, code: 'spend_reached', limit, spentUsd, until }];
  });
}
