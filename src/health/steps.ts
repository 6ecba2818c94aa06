// Findings about transforms that fail.
import type { DaemonStatus } from '../control/api';
import type { HealthFinding } from './finding';

/** A step that has not failed for this long is taken to be well again. */
const RECENT_MS = 24 * 3_600_000;

export function stepFindings({ routes, now }: DaemonStatus): HealthFinding[] {
  return routes.flatMap(({ name, failedSteps = [] }) =>
    failedSteps
      .filter(({ at }) => now - at < RECENT_MS)
      .map(
        ({ text, ...step }): HealthFinding => ({
          ...step,
          severity: 'warning',
          subject: `route.${name}`,
          code: 'step_fails',
          error: text,
        }),
      ),
  );
}
