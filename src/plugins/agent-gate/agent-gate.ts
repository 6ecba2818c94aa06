import { readPath } from '../../base/dot-path';
import { isObject, parseJson, textOf } from '../../base/json';
import { counted, oneLine } from '../../base/text';
import { parseDuration } from '../../base/units';
import type { AgentGateConfig } from '../../generated/transform-agent-gate';
import { configuredProgram } from '../../sdk/paths';
import { findProgram, runProgram } from '../../sdk/process';
import type { Transform, TransformSetup, Verdict } from '../../sdk/transform';

/** A backlog that is looked at again shares one answer. Only "busy" is reused, which errs towards waiting. */
const BUSY_FOR_MS = 1000;

export function createAgentGate(config: AgentGateConfig, setup: TransformSetup): Transform {
  const { projectDir, clock } = setup;
  const command = configuredProgram(config.binary_path, setup);
  const name = String(setup.written.binary_path ?? 'agent-ctl');
  const retryMs = parseDuration(config.retry_interval);
  let asking: Promise<Verdict> | undefined;
  let busy: { verdict: Verdict; until: number } | undefined;

  async function ask(): Promise<Verdict> {
    const args = ['list', '--json'];
    const result = await runProgram({ command, args, cwd: projectDir, env: setup.env(), timeoutMs: config.timeout });
    if (!result.ok) throw new Error(`${name} ${result.summary}${result.stderr && `: ${oneLine(result.stderr)}`}`);
    const active = sessionsIn(result.stdout, name).filter(
      ({ status, adapter }) =>
        config.active_statuses.includes(textOf(status)) &&
        (!config.adapter_filter || adapter === config.adapter_filter),
    );
    if (active.length === 0) return { action: 'pass' };
    const ids = oneLine(active.map(({ id }) => textOf(id)).join(', '), 120);
    const reason = `waiting for ${counted(active.length, 'active session')}: ${ids}`;
    busy = { verdict: { action: 'defer', ms: retryMs, reason }, until: clock.now() + Math.min(BUSY_FOR_MS, retryMs) };
    return busy.verdict;
  }

  return {
    apply() {
      if (busy && clock.now() < busy.until) return busy.verdict;
      asking ??= ask().finally(() => {
        asking = undefined;
      });
      return asking;
    },
    async probe() {
      if (findProgram(command, setup.env(), projectDir)) {
        return [{ category: 'dependency', status: 'ok', detail: `${name} was found` }];
      }
      const fix = 'Install agent-ctl, or set "binary_path".';
      return [{ category: 'dependency', status: 'warning', detail: `${name} was not found`, fix }];
    },
  };
}

function sessionsIn(output: string, name: string): Record<string, unknown>[] {
  try {
    const listing = parseJson(output);
    const sessions = readPath(listing, ['sessions']) ?? listing;
    if (Array.isArray(sessions)) return sessions.filter(isObject);
  } catch {
    // Reported below, like any other output that is not a list.
  }
  throw new Error(`${name} did not print a JSON list of sessions`);
}
