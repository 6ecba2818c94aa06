// For plugins that work through a command-line tool which the user has installed.
import { parseJson } from '../../base/json';
import { oneLine } from '../../base/text';
import type { Environment, Finding, PluginContext } from '../plugin';
import { withAppliedProgram } from './applied-program';
import { findProgram, type Program, runProgram } from './run';

/** What the program prints. Throws, with its own complaint, unless it succeeds and prints JSON. */
export async function readJsonFrom(program: Program): Promise<unknown> {
  const { ok, summary, stdout, stderr } = await runProgram(program);
  if (!ok) throw new Error(`${program.command} ${summary}${stderr.trim() && `: ${oneLine(stderr)}`}`);
  try {
    return parseJson(stdout);
  } catch {
    throw new Error(`${program.command} did not print JSON`);
  }
}

/** `probeProgram` for the first of `words`, which may be the node's applied program. */
export function probeCommand(
  context: PluginContext,
  words: readonly string[],
  env: Environment,
  cwd: string,
): Promise<Finding> {
  return withAppliedProgram(context, words, cwd, async (command) => probeProgram(command, env, cwd));
}

/** Looks for the program without running it. */
export function probeProgram(command: string, env: Environment, cwd: string): Finding {
  const path = findProgram(command, env, cwd);
  if (path) return { category: 'dependency', status: 'ok', detail: `${path} is installed` };
  const detail = `${command} was not found, or is not executable`;
  return { category: 'dependency', status: 'error', detail, fix: "Install it on the daemon's PATH, or give its path." };
}
