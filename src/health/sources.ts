// Findings about events that did not get in, which no stored event can show.
import type { DaemonStatus, SourceHealth } from '../control/api';
import type { HealthFinding } from './finding';

/** A request that matched no source stops counting as a warning after this long. */
const RECENT_MS = 3_600_000;

export function sourceFindings(daemon: DaemonStatus): HealthFinding[] {
  return [...daemon.sources.flatMap(findingsOfSource), ...unmatchedRequests(daemon)];
}

function findingsOfSource(source: SourceHealth): HealthFinding[] {
  const { name, status, failures, lastError, refused, lastRefusal, lastEventAt = 0 } = source;
  const subject = `source.${name}` as const;
  const findings: HealthFinding[] = [];
  if (failures > 0) {
    const severity = status === 'unhealthy' ? 'error' : 'warning';
    findings.push({ severity, subject, code: 'polls_fail', count: failures, error: lastError });
  }
  if (lastRefusal) {
    const { at, status, error } = lastRefusal;
    // One bad request among good ones is no fault of the project's, but one of several senders may be shut out.
    const severity = at < lastEventAt ? 'note' : 'warning';
    findings.push({ severity, subject, code: 'requests_refused', count: refused, at, status, error });
  }
  return findings;
}

function unmatchedRequests({ misdirected, sources, now }: DaemonStatus): HealthFinding[] {
  if (!misdirected) return [];
  const { count, at, reason } = misdirected;
  const allHaveReceivedSince = sources.every(({ paths, lastEventAt = 0 }) => paths.length === 0 || lastEventAt > at);
  const severity = now - at > RECENT_MS || allHaveReceivedSince ? 'note' : 'warning';
  return [{ severity, subject: 'listener', code: 'requests_unmatched', count, at, error: reason }];
}

/** What may have kept events of these sources, or of any, from coming in since that time. */
export function intakeFindingsSince(
  findings: readonly HealthFinding[],
  daemon: DaemonStatus,
  since: number,
  names?: readonly string[],
): HealthFinding[] {
  const sources = daemon.sources.filter(({ name }) => names?.includes(name) ?? true);
  const subjects = new Set<string>(sources.map(({ name }) => `source.${name}`));
  if (sources.some(({ paths }) => paths.length > 0)) subjects.add('listener');
  return findings.filter((finding) => subjects.has(finding.subject) && (!('at' in finding) || finding.at > since));
}
