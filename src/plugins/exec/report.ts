// Turns a run into the wake's result, and into the events that routes can take.
import { counted, oneLine } from '../../base/text';
import { parseSize } from '../../base/units';
import type { ExecConfig } from '../../generated/actor-exec';
import type { FailureCause } from '../../graph/reason';
import type { Outage, RunOutcome, RunReport } from '../../graph/run';
import type { Delivery } from '../../sdk/actor';
import { lifecycleEvent, lifecycleOfRun, type SessionReport, toolEvent } from '../../sdk/agents/lifecycle';
import type { PluginContext } from '../../sdk/plugin';
import { describeRun, exitStatusOf } from './outcome';
import { PRESETS } from './presets';
import type { Run } from './run';

const CAUSES: Record<Outage, FailureCause> = {
  authentication: 'credentials',
  billing: 'billing',
  rate_limit: 'rate_limit',
  overloaded: 'model_down',
  unreachable: 'model_down',
};

export function reportRun(run: Run, config: ExecConfig, { name, clock }: PluginContext): Delivery {
  const { wake, result, output, cwd, startedAt } = run;
  if (result.ending === 'not-started') return { status: 'retry', reason: `${run.command} ${result.summary}` };
  if (run.wasBusy)
    return { status: 'retry', busy: true, reason: `${run.command} was kept from starting by another of its runs` };

  const facts = describeRun(run, config);
  const { outcome } = facts;
  const kept = (text: string): string => tailOf(text, parseSize(config.max_output));
  const summary = kept(output ? output.answer : result.stdout);
  const stderr = kept(result.stderr);
  // An agent that was told to stop reports that as an error of its own.
  const error = result.ending === 'exited' ? output?.failure?.message : output?.waitingOut?.message;
  const exit_status = exitStatusOf(result);
  const endedAt = clock.now();

  const session: SessionReport = {
    provenance: { platform: 'orgloop', author: name },
    session: {
      id: facts.sessionId || wake.id,
      adapter: 'exec',
      harness: config.preset ? PRESETS[config.preset].harness : 'other',
      started_at: new Date(startedAt).toISOString(),
      ended_at: new Date(endedAt).toISOString(),
      cwd,
      exit_status,
    },
    payload: {
      actor: name,
      route: wake.route,
      wake_id: wake.id,
      key: wake.key,
      exit_status,
      duration_seconds: (endedAt - startedAt) / 1000,
      summary,
      stderr,
      error: error && kept(error),
      usage: output?.usage,
      ...payloadOf(facts),
    },
  };
  const toolEvents = (output?.calls.all ?? []).map((tool) => toolEvent(tool, session));
  const reason = [`${run.command} ${endingOf(outcome, run)}${denialsOf(facts)}`, error && oneLine(error)];
  const shared = {
    reason: reason.filter(Boolean).join(': '),
    output: [summary, stderr].filter(Boolean).join('\n'),
    run: facts,
  };
  // The wake's work has not ended, so there is no `actor.stopped`.
  if (outcome.code === 'interrupted') return { ...shared, status: 'retry', events: toolEvents };
  if (outcome.code === 'outage')
    return { ...shared, status: 'retry', cause: CAUSES[outcome.outage], events: toolEvents };

  const stopped = lifecycleEvent({ ...lifecycleOfRun(outcome), occurrence: `${wake.id}:${startedAt}` }, session);
  return { ...shared, status: 'delivered', failed: outcome.code !== 'completed', events: [stopped, ...toolEvents] };
}

function payloadOf({ model, costUsd, turns, tokens, resumed, denials, commits, workspace }: RunReport): object {
  return {
    model,
    cost_usd: costUsd,
    turns,
    tokens: tokens && {
      input: tokens.input,
      output: tokens.output,
      cache_read: tokens.cacheRead,
      cache_write: tokens.cacheWrite,
    },
    resumed,
    denials,
    commits,
    branch: workspace?.branch,
  };
}

/** It follows the program's name in a sentence. */
function endingOf({ code }: RunOutcome, { result, output }: Run): string {
  switch (code) {
    case 'agent_error':
      return output?.failure ? result.summary : 'broke off before it gave its result';
    case 'outage':
      return 'could not use its model';
    case 'timeout':
      return 'was ended at its timeout';
    case 'max_turns':
      return 'ran out of turns';
    case 'max_budget':
      return 'spent the most that it may';
    case 'permission_denied':
      return 'lacked the permission to do its work';
    default:
      return result.summary;
  }
}

function denialsOf({ denials = [] }: RunReport): string {
  const tools = [...new Set(denials.map(({ tool }) => tool))].join(', ');
  return denials.length === 0 ? '' : ` (${counted(denials.length, 'call')} denied: ${tools})`;
}

/**
 * Text that fills the limit was cut at its start. Its first word is dropped too, since it may be the end of a secret,
 * which redaction would not recognise.
 */
function tailOf(text: string, limit: number): string {
  const bytes = Buffer.from(text);
  return (
    bytes.length < limit
      ? text
      : bytes
          .subarray(-limit)
          .toString()
          .replace(/^\S{1,512}/, '')
  ).trim();
}
