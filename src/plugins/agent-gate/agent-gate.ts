import { readPath } from '../../base/dot-path';
import { isObject, textOf } from '../../base/json';
import { counted, oneLine } from '../../base/text';
import { parseDuration } from '../../base/units';
import type { AgentGateConfig } from '../../generated/transform-agent-gate';
import { withAppliedProgram } from '../../sdk/process/applied-program';
import { probeCommand, readJsonFrom } from '../../sdk/process/outside-tool';
import { configuredProgram } from '../../sdk/process/paths';
import type { Transform, TransformSetup, Verdict } from '../../sdk/transform';

/** A backlog that is looked at again shares one answer. Only "busy" is reused, which errs towards waiting. */
const BUSY_FOR_MS = 1000;

export function createAgentGate(config: AgentGateConfig, setup: TransformSetup): Transform {
  const { projectDir, clock } = setup;
  const command = configuredProgram(config.binary_path, setup);
  const retryMs = parseDuration(config.retry_interval);
  let asking: Promise<Verdict> | undefined;
  let busy: { verdict: Verdict; until: number } | undefined;

  async function ask(): Promise<Verdict> {
    const listing = await withAppliedProgram(setup, [command, 'list', '--json'], projectDir, (file, args) =>
      readJsonFrom({ command: file, args, timeoutMs: config.timeout, cwd: projectDir, env: setup.env() }),
    );
    const sessions = readPath(listing, ['sessions']) ?? listing;
    if (!Array.isArray(sessions)) throw new Error(`${command} did not print a list of sessions`);
    const active = sessions
      .filter(isObject)
      .filter(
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
    asksAgain: true,
    apply() {
      if (busy && clock.now() < busy.until) return busy.verdict;
      asking ??= ask().finally(() => {
        asking = undefined;
      });
      return asking;
    },
    probe: async () => [await probeCommand(setup, [command], setup.env(), projectDir)],
  };
}
