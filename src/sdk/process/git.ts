// The one place that runs git.
import { UserError } from '../../base/errors';
import { execaSync } from '../../base/execa';
import type { Environment } from '../plugin';
import { type Program, type ProgramResult, runProgram } from './run';

export interface GitOptions {
  cwd: string;
  /** The whole environment. Default: this process's. */
  env?: Environment;
  input?: string;
  /** The user has named this folder as a repository, so it may be a bare one. */
  mayBeBare?: boolean;
}

export interface GitOutput {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

const MAX_OUTPUT_BYTES = 2 ** 31;

/** Never rejects: every way of ending is a result. */
export function runGit(
  args: readonly string[],
  options: GitOptions & Pick<Program, 'signal' | 'timeoutMs' | 'maxOutputBytes'>,
): Promise<ProgramResult> {
  return runProgram({ ...options, command: 'git', args: withSafeguards(args, options), env: environmentOf(options) });
}

/** For the compiler, which reads files synchronously and as bytes. Throws only if git cannot be run at all. */
export function runGitSync(args: readonly string[], options: GitOptions): GitOutput {
  const { exitCode, originalMessage, stdout, stderr } = execaSync()('git', withSafeguards(args, options), {
    cwd: options.cwd,
    env: environmentOf(options),
    input: Buffer.from(options.input ?? ''),
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  if (originalMessage) {
    throw new UserError('no-git', `Cannot run git: ${originalMessage}`, 'Install git, and put it on the PATH.');
  }
  return { ok: exitCode === 0, stdout: Buffer.from(stdout), stderr: Buffer.from(stderr).toString() };
}

/** A folder of a pull request can be made to look like a repository, whose config would name programs for git to run. */
function withSafeguards(args: readonly string[], { mayBeBare }: GitOptions): string[] {
  const safeguards = ['-c', 'core.fsmonitor=false'];
  if (!mayBeBare) safeguards.push('-c', 'safe.bareRepository=explicit');
  return [...safeguards, ...args];
}

/** Nobody is there to answer a prompt, and some failures can be told apart only by git's English messages. */
function environmentOf({ env = process.env }: GitOptions): Environment {
  return { ...env, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
}
