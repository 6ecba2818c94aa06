import { tmpdir } from 'node:os';
import { basename } from 'node:path';
import { messageOf } from '../../base/errors';
import type { ExecConfig } from '../../generated/actor-exec';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { probeCommand } from '../../sdk/process/outside-tool';
import { PRESETS } from './presets';
import type { Runner } from './runner';

/** Looks for the program and, with a preset, asks the agent whether it is logged in. The model is not called. */
export async function probeExec(runner: Runner, config: ExecConfig, context: PluginContext): Promise<Finding[]> {
  const { preset, command, args } = config;
  const installed = await probeCommand(
    context,
    [...runner.words, ...args.map(String)],
    runner.environment,
    runner.folder,
  );
  // A script that stands in for the agent might ignore its arguments, and start a run.
  const isAgentItself = command === undefined || (command.length === 1 && basename(String(command[0])) === preset);
  if (!preset || !isAgentItself || installed.status !== 'ok') return [installed];

  const { findLogin, howToLogIn: fix } = PRESETS[preset];
  const category = 'credential';
  try {
    const login = await findLogin(runner.agentIn(config.cwd === undefined ? tmpdir() : runner.folder));
    if (!login) return [installed, { category, status: 'error', detail: `${preset} is not logged in`, fix }];
    return [installed, { ...login, category, status: 'ok', detail: `${preset} is logged in: ${login.detail}` }];
  } catch (error) {
    const detail = `${preset} did not say whether it is logged in: ${messageOf(error)}`;
    return [installed, { category, status: 'warning', detail, fix }];
  }
}
