// Findings about unfinished work. They come from the store, so they hold while the daemon is stopped too.
import type { RouteBacklog } from '../graph/records';
import type { HealthFinding } from './finding';
import type { StoredStatus } from './stored';

/** A wake that has been queued for longer than this, with nothing failing, is in a queue that is too slow. */
const SLOW_QUEUE_MS = 15 * 60_000;

export function queueFindings({ backlog, stuck }: StoredStatus): HealthFinding[] {
  const pauses = backlog.paused.map((subject): HealthFinding => ({ severity: 'warning', subject, code: 'paused' }));
  return [...pauses, ...backlog.routes.flatMap((route) => findingsOfRoute(route, stuck))];
}

function findingsOfRoute(backlog: RouteBacklog, stuck: StoredStatus['stuck']): HealthFinding[] {
  const { route, dead, held, waiting, unapproved, queued, dueAt, budgetFreeAt, startsFreeAt } = backlog;
  const warning = { severity: 'warning', subject: `route.${route}` } as const;
  const reasonOf = (state: 'dead' | 'held') =>
    stuck.find((item) => item.route === route && item.state === state)?.reason;
  const findings: HealthFinding[] = [];
  if (dead > 0) findings.push({ ...warning, code: 'dead_letters', route, count: dead, reason: reasonOf('dead') });
  if (held > 0) {
    const routeRemoved = backlog.routeRemoved === true;
    findings.push({ ...warning, code: 'held_events', route, count: held, reason: reasonOf('held'), routeRemoved });
  }
  if (unapproved > 0) findings.push({ ...warning, code: 'approval_needed', route, count: unapproved });
  if (startsFreeAt !== undefined) {
    findings.push({ ...warning, code: 'budget_spent', until: startsFreeAt, count: queued, of: 'wake' });
  } else if (waiting > 0 && budgetFreeAt !== undefined) {
    findings.push({ ...warning, code: 'budget_spent', until: budgetFreeAt, count: waiting, of: 'event' });
  }
  if (waiting > 0 && dueAt === undefined && budgetFreeAt === undefined) {
    findings.push({ ...warning, severity: 'note', code: 'no_wake_due', route, count: waiting });
  }
  return findings;
}

/** Queues that have stood for long, apart from those whose route or actor already has a finding that explains it. */
export function slowQueues({ backlog }: StoredStatus, known: readonly HealthFinding[], now: number): HealthFinding[] {
  const explained = new Set<string>(known.filter(holdsUpWakes).map(({ subject }) => subject));
  return backlog.routes.flatMap(({ route, actor, queued, oldestAt = now }): HealthFinding[] => {
    const subject = `route.${route}` as const;
    if (now - oldestAt <= SLOW_QUEUE_MS || explained.has(subject) || explained.has(`actor.${actor}`)) return [];
    return [{ severity: 'warning', subject, code: 'queue_slow', route, actor, count: queued, oldestAt }];
  });
}

function holdsUpWakes(finding: HealthFinding): boolean {
  if (finding.code === 'budget_spent') return finding.of === 'wake';
  return ['paused', 'breaker_open', 'attempt_failed', 'spend_reached'].includes(finding.code);
}
