import { constants } from 'node:os';
import { textOf } from '../../base/json';
import { oneLine } from '../../base/text';
import { parseSize } from '../../base/units';
import type { ExecConfig } from '../../generated/actor-exec';
import type { Delivery, Wake } from '../../sdk/actor';
import { lifecycleEvent, lifecycleOfExit, type SessionReport, toolEvent } from '../../sdk/agents/lifecycle';
import { recordOf } from '../../sdk/agents/tool-calls';
import type { PluginContext } from '../../sdk/plugin';
import type { ProgramResult } from '../../sdk/process/run';
import { PRESETS } from './presets';

interface Run {
  wake: Wake;
  command: string;
  cwd: string;
  startedAt: number;
  result: ProgramResult;
  timedOut: boolean;
}

/** A run that ended was delivered, however it ended: what follows from a failure is for the routes to say. */
export function reportRun(run: Run, config: ExecConfig, { name, clock }: PluginContext): Delivery {
  const { wake, result, cwd, startedAt } = run;
  const preset = config.preset && PRESETS[config.preset];
  const account = preset?.read(result.stdout.split('\n').map((line) => recordOf(line) ?? {}));
  const kept = (text: string): string => tailOf(text, parseSize(config.max_output));
  const [summary, stderr] = [kept(account ? textOf(account.answer) : result.stdout), kept(result.stderr)];
  const exit_status = result.exitCode ?? 128 + constants.signals[result.signal ?? 'SIGKILL'];
  const endedAt = clock.now();

  let lifecycle = lifecycleOfExit(exit_status);
  if (account?.error !== undefined) lifecycle = { phase: 'failed', outcome: 'failure', reason: 'agent_error' };
  if (run.timedOut) lifecycle = { phase: 'stopped', outcome: 'cancelled', reason: 'timeout' };

  const report: SessionReport = {
    provenance: { platform: 'orgloop', author: name },
    session: {
      id: textOf(account?.sessionId) || wake.id,
      adapter: 'exec',
      harness: preset?.harness ?? 'other',
      started_at: new Date(startedAt).toISOString(),
      ended_at: new Date(endedAt).toISOString(),
      ...{ cwd, exit_status },
    },
    payload: {
      ...{ actor: name, route: wake.route, wake_id: wake.id, key: wake.key },
      ...{ exit_status, duration_seconds: (endedAt - startedAt) / 1000, summary, stderr },
      error: account?.error === undefined ? undefined : kept(account.error),
      ...account?.facts,
    },
  };
  const ending = run.timedOut ? 'was ended at its timeout' : result.summary;
  return {
    status: 'delivered',
    failed: lifecycle.outcome !== 'success',
    timedOut: run.timedOut,
    reason: `${run.command} ${ending}${account?.error ? `: ${oneLine(account.error)}` : ''}`,
    output: [summary, stderr].filter(Boolean).join('\n'),
    events: [lifecycleEvent(lifecycle, report), ...(account?.tools ?? []).map((tool) => toolEvent(tool, report))],
  };
}

/** Text that fills the limit was cut. Its first word goes too: the rest of a secret would no longer be recognised. */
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
