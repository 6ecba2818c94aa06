// A run's outcome and figures, as every view words them.
import { counted, oneLine } from '../../base/text';
import { describeDuration } from '../../base/units';
import type { RunEnding, RunRecord } from '../../graph/run';
import type { Style } from '../layout/view';
import { worded } from '../reasons';

/** To the cent, unless that would hide the amount: `$12.40`, `$0.0063`. */
export function dollars(usd: number): string {
  return `$${usd > 0 && usd < 0.1 ? usd.toFixed(4).replace(/(?<=\.\d\d+?)0+$/, '') : usd.toFixed(2)}`;
}

/** Empty if it is not known. */
export function costOf({ costUsd, costEstimated }: RunRecord): string {
  return costUsd === undefined ? '' : `${costEstimated ? '~' : ''}${dollars(costUsd)}`;
}

export function durationOf({ startedAt, endedAt }: RunRecord, now: number): string {
  return describeDuration(Math.max(0, (endedAt ?? now) - startedAt));
}

export function paintOutcome({ outcome }: RunRecord, style: Style): string {
  if (!outcome) return style.cyan('running');
  const words = outcomeWords(outcome);
  if (outcome.code === 'completed') return style.green(words);
  return ['cancelled', 'interrupted', 'outage'].includes(outcome.code) ? style.yellow(words) : style.red(words);
}

function outcomeWords(outcome: RunEnding): string {
  if (outcome.code === 'exit_status') return `exit status ${outcome.status}`;
  const words = outcome.code === 'outage' ? `outage: ${outcome.outage}` : outcome.code;
  return words.replaceAll('_', ' ');
}

/** `reviews → engineer, key 42`. */
export function placeOf({ route, actor, key }: RunRecord): string {
  return `${route} → ${actor}${key === undefined ? '' : `, key ${oneLine(key, 60)}`}`;
}

/** What it has done and used, in a few words. */
export function summaryOf(run: RunRecord): string {
  const { model, tools = {}, denials = [], commits = [] } = run;
  const calls = Object.values(tools).reduce((sum, count) => sum + count, 0);
  const facts = [
    costOf(run),
    calls > 0 && counted(calls, 'tool call'),
    denials.length > 0 && `${denials.length} denied`,
    commits.length > 0 && counted(commits.length, 'commit'),
    model && oneLine(model, 60),
  ];
  return facts.filter(Boolean).join(', ');
}

/** The row of a run that is under way, for `status`, `top` and `stop`. */
export function runningRow(run: RunRecord, now: number, style: Style): string[] {
  return [run.id, placeOf(run), style.dim(`for ${durationOf(run, now)}`), summaryOf(run)];
}

export function runJson(run: RunRecord): object {
  const { outcome } = run;
  return {
    ...worded(run),
    outcome: outcome?.code ?? 'running',
    outage: outcome?.code === 'outage' ? outcome.outage : undefined,
    exitStatus: outcome?.code === 'exit_status' ? outcome.status : undefined,
  };
}
