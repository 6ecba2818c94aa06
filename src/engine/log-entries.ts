// The log's lines for what became of an event, whether it is happening now or is read back from the store.

import type { OrgEvent } from '../graph/event';
import type { LogEntry, Phase } from '../graph/log-entry';
import type { DescribeReason, Reason } from '../graph/reason';
import { type EventRecord, type OutcomeRecord, type StepRecord, type WakeRecord, wordedStep } from '../graph/records';
import { timestampOf } from './envelope';

/** Where entries go, and how their reasons are worded. */
export interface Log {
  log(entry: LogEntry): void;
  describeReason: DescribeReason;
}

/** What an entry is about. */
export interface Subject {
  event: Pick<OrgEvent, 'id' | 'trace_id' | 'source' | 'type'>;
  route?: string;
  actor?: string;
}

export function entryFor(phase: Phase, at: number, { event, route, actor }: Subject): LogEntry {
  // Every key is here from the start, so that all entries have one shape, which V8 serializes faster.
  return {
    timestamp: timestampOf(at),
    event_id: event.id,
    trace_id: event.trace_id,
    phase,
    module: undefined,
    source: event.source,
    target: actor,
    route,
    transform: undefined,
    event_type: event.type,
    wake_id: undefined,
    result: undefined,
    reason: undefined,
    error: undefined,
    reason_code: undefined,
    duration_ms: undefined,
  };
}

export function logOutcome(
  { log, describeReason }: Log,
  subject: Subject,
  outcome: Pick<OutcomeRecord, 'state' | 'reason' | 'steps' | 'at'>,
): void {
  const { state, reason, steps, at } = outcome;
  for (const step of steps) {
    const start = entryFor('transform.start', at - (step.ms ?? 0), subject);
    start.transform = step.transform;
    log(start);
    const entry = entryFor(phaseOf(step), at, subject);
    entry.transform = step.transform;
    entry.result = step.failed ? 'error' : step.action;
    const said = wordedStep(step, describeReason);
    entry[step.failed ? 'error' : 'reason'] = said.reason;
    entry.reason_code = said.reason_code;
    entry.duration_ms = step.ms ?? 0;
    log(entry);
  }
  if ((steps.at(-1)?.action ?? 'pass') !== 'pass') return;
  if (state === 'waiting') log({ ...entryFor('wake.wait', at, subject), result: 'waiting' });
  const isIgnored = state === 'dropped' || reason?.code === 'key_ended';
  if (!reason || (!isIgnored && state !== 'held')) return;
  const phase = isIgnored ? 'route.ignore' : reason.code === 'loop' ? 'loop.circuit_broken' : 'wake.wait';
  const entry = entryFor(phase, at, subject);
  entry.result = isIgnored ? 'drop' : 'hold';
  entry.reason = describeReason(reason);
  entry.reason_code = reason.code;
  log(entry);
}

export function logUnapproved(output: Log, subject: Subject, wake: string, at: number, reason: Reason): void {
  const words = { reason: output.describeReason(reason), reason_code: reason.code };
  output.log({ ...entryFor('wake.wait', at, subject), wake_id: wake, result: 'unapproved', ...words });
}

export type AttemptResult = 'delivered' | 'skipped' | 'retry' | 'dead' | 'discarded';

export function logAttempt(
  { log, describeReason }: Log,
  subject: Subject,
  wake: string,
  result: AttemptResult,
  attempt: { at: number; ms?: number; reason?: Reason },
): void {
  const hasFailed = result === 'dead' || result === 'discarded';
  const phase = result === 'retry' ? 'deliver.retry' : hasFailed ? 'deliver.failure' : 'deliver.success';
  const entry = entryFor(phase, attempt.at + (attempt.ms ?? 0), subject);
  entry.wake_id = wake;
  entry.result = result;
  entry[phase === 'deliver.success' ? 'reason' : 'error'] = attempt.reason && describeReason(attempt.reason);
  entry.reason_code = attempt.reason?.code;
  entry.duration_ms = attempt.ms;
  log(entry);
}

export function logRecord(output: Log, { event, at, serial, outcomes }: EventRecord): void {
  const { log } = output;
  log(entryFor('source.emit', at, { event }));
  if (serial !== undefined && outcomes.length === 0)
    log({ ...entryFor('route.no_match', at, { event }), result: 'no_match' });
  for (const outcome of outcomes) {
    const subject = { event, route: outcome.route, actor: outcome.actor };
    log(entryFor('route.match', outcome.at, subject));
    logOutcome(output, subject, outcome);
    if (outcome.wake) logWake(output, { ...subject, actor: outcome.wake.actor }, outcome.wake);
  }
}

function logWake(output: Log, subject: Subject, { id, state, tries, reason, createdAt, finishedAt }: WakeRecord): void {
  if (state === 'unapproved') {
    logUnapproved(output, subject, id, createdAt, reason as Reason);
    return;
  }
  const last = tries.at(-1);
  // An operator may have discarded it between two attempts.
  const endedIt = state !== 'queued' && reason?.code !== 'discarded' && finishedAt !== undefined;
  for (const attempt of tries) logAttempt(output, subject, id, attempt === last && endedIt ? state : 'retry', attempt);
  if (state === 'dead' && !endedIt) logAttempt(output, subject, id, 'dead', { at: last?.at ?? createdAt, reason });
}

function phaseOf({ action, failed }: StepRecord): Phase {
  if (!failed) return `transform.${action}`;
  return action === 'drop' ? 'transform.error_drop' : action === 'hold' ? 'transform.error_halt' : 'transform.error';
}
