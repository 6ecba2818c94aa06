// Stored events as `--json` gives them: each reason in words, beside its code.
import {
  type EventRecord,
  type OutcomeRecord,
  type StepRecord,
  type WakeRecord,
  wordedStep,
} from '../../graph/records';
import { describeAttempt, describeReason, worded } from '../reasons';

export function eventJson(record: EventRecord): object {
  return { ...record, outcomes: record.outcomes.map(outcomeJson) };
}

export function outcomeJson(outcome: OutcomeRecord): object {
  return { ...worded(outcome), steps: outcome.steps.map(stepJson), wake: outcome.wake && wakeJson(outcome.wake) };
}

/** `output` is kept only for replay. It is left out, since a script may have put a secret into it. */
export function stepJson({ output: _output, ...step }: StepRecord): object {
  return { ...step, ...wordedStep(step, describeReason) };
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
