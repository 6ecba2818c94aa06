// Runs a command that prints a secret: a plugin's `token_command`, or a `command` under `variables`.
import { oneLine } from '../../base/text';
import type { PluginContext } from '../plugin';
import { withAppliedProgram } from './applied-program';
import { wordsOf } from './command-words';
import { runProgram } from './run';

export const LARGEST_SECRET_BYTES = 64 * 1024;
const TIMEOUT_MS = 30_000;

export type SecretCommandContext = Pick<PluginContext, 'projectDir' | 'dataDir' | 'program' | 'clock' | 'env'>;

/** `failure` follows the command's name in a sentence, and holds nothing that it printed on stdout. */
export type SecretCommandResult = { output: string; failure?: undefined } | { failure: string };

export async function runSecretCommand(
  command: string | readonly string[],
  context: SecretCommandContext,
  signal?: AbortSignal,
): Promise<SecretCommandResult> {
  const { projectDir: cwd, clock } = context;
  const limits = { timeoutMs: TIMEOUT_MS, maxOutputBytes: LARGEST_SECRET_BYTES };
  const { ok, summary, stdout, stderr } = await withAppliedProgram(context, wordsOf(command), cwd, (program, args) =>
    runProgram({ command: program, args, cwd, env: context.env(), clock, signal, ...limits }),
  );
  if (ok) return { output: stdout };
  // Stderr may repeat the secret, which on stdout is a line of its own or a string in JSON.
  const pieces = stdout.match(/[^\r\n"]{4,}/g) ?? [];
  const complaint = oneLine(pieces.reduce((text, piece) => text.replaceAll(piece, '***'), stderr));
  return { failure: `${summary}${complaint && `: ${complaint}`}` };
}
