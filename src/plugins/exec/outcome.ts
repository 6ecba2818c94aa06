// Decides how a run ended, and what it cost.
import { constants } from 'node:os';
import type { ExecConfig } from '../../generated/actor-exec';
import type { RunOutcome, RunProgress, RunReport, Tokens } from '../../graph/run';
import type { ToolCall } from '../../sdk/agents/tool-calls';
import type { ProgramResult } from '../../sdk/process/run';
import type { OutputReader } from './presets/preset';
import type { Run } from './run';

const EDITING_TOOLS = /^(Write|Edit|MultiEdit|NotebookEdit|apply_patch)$/;
const READING_TOOLS = /^(Read|Glob|Grep|web_?fetch|web_?search)$/i;

export function describeRun(run: Run, config: ExecConfig): RunReport {
  const { output, resumed, commits, workspace } = run;
  const report: RunReport = { outcome: outcomeOf(run, config), commits, workspace };
  if (!output) return report;
  const denied = output.calls.all.filter((call) => call.denied);
  const denials = denied.map(({ name, input }) => ({ tool: name, input }));
  return { ...report, ...progressOf(output, config), resumed, denials };
}

export function progressOf(output: OutputReader, config: ExecConfig): RunProgress {
  const tools = new Map<string, number>();
  for (const { name } of output.calls.all) tools.set(name, (tools.get(name) ?? 0) + 1);
  // An agent gives 0 for a model whose prices it does not know.
  const costUsd = output.costUsd || (priceOf(output.tokens, config.prices) ?? output.costUsd);
  return {
    sessionId: output.session?.id,
    model: output.model,
    turns: output.turns,
    tokens: output.tokens,
    costUsd: costUsd && Number(costUsd.toFixed(8)),
    tools: Object.fromEntries(tools),
  };
}

export function exitStatusOf({ exitCode, signal }: ProgramResult): number {
  return exitCode ?? 128 + constants.signals[signal ?? 'SIGKILL'];
}

function outcomeOf({ result, timedOut, output, commits = [] }: Run, { access = 'read' }: ExecConfig): RunOutcome {
  // Some agents wait for their model for ever, so a timeout can be the first that is heard of an outage.
  if (timedOut) return output?.waitingOut ? { code: 'outage', outage: output.waitingOut.outage } : { code: 'timeout' };
  if (result.ending !== 'exited') return { code: 'interrupted' };
  if (output?.failure) return output.failure.outcome;
  if (!result.ok) return { code: 'exit_status', status: exitStatusOf(result) };
  // A wrapper can hide that the agent was killed, as a shell's pipeline does.
  if (output?.isWorking) return { code: 'agent_error' };

  const calls = output?.calls.all ?? [];
  // With `access: read`, a command that was allowed has only read.
  const mayHaveChanged = ({ name, failed }: ToolCall): boolean =>
    !failed && (EDITING_TOOLS.test(name) || (name === 'Bash' && access !== 'read'));
  const wasRefusedChange = calls.some(({ name, denied }) => denied && !READING_TOOLS.test(name));
  const changedNothing = commits.length === 0 && !calls.some(mayHaveChanged);
  return { code: wasRefusedChange && changedNothing ? 'permission_denied' : 'completed' };
}

function priceOf(tokens: Tokens | undefined, prices: ExecConfig['prices']): number | undefined {
  if (!tokens || !prices) return undefined;
  const { input, output, cache_read = input, cache_write = input } = prices;
  const fresh = tokens.input * input + tokens.output * output;
  return (fresh + tokens.cacheRead * cache_read + tokens.cacheWrite * cache_write) / 1e6;
}
