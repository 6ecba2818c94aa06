// Stored events as `--json` gives them: each reason in words, beside its code.
import {
  codeOfStep,
  type EventRecord,
  type OutcomeRecord,
  type StepRecord,
  type WakeRecord,
} from '../../graph/records';
import { describeAttempt, describeStep, worded } from '../reasons';

export function eventJson(record: EventRecord): object {
  return { ...record, outcomes: record.outcomes.map(outcomeJson) };
}

export function outcomeJson(outcome: OutcomeRecord): object {
  return { ...worded(outcome), steps: outcome.steps.map(stepJson), wake: outcome.wake && wakeJson(outcome.wake) };
}

export function stepJson(step: StepRecord): object {
  return step.reason === undefined ? step : { ...step, reason: describeStep(step), reason_code: codeOfStep(step) };
}

function wakeJson(wake: WakeRecord): object {
  const tries = wake.tries.map((attempt) => ({
    at: attempt.at,
    ms: attempt.ms,
    reply: describeAttempt(attempt),
    reason_code: attempt.reason?.code ?? 'delivered',
  }));
  return { ...worded(wake), tries };
}
