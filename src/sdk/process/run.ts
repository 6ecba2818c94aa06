// The one way to run another program: no shell, bounded in time and output, and ended together with all it started.

import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';
import type { Subprocess } from 'execa';
import { type Clock, systemClock } from '../../base/clock';
import { codeOf, messageOf } from '../../base/errors';
import { execa } from '../../base/execa';
import { decodeText } from '../../base/text';
import { formatDuration, formatSize } from '../../base/units';
import type { Environment } from '../plugin';
import { holdToDeadline } from './deadline';
import { readLines } from './lines';
import { ProcessTree } from './tree';

export interface Program {
  /** A path, or a name to find on the `PATH` of `env`. */
  command: string;
  args?: readonly string[];
  /** Written to stdin, which is then closed. */
  input?: string | Buffer;
  /** Leaves stdin open after that. */
  keepInputOpen?: boolean;
  cwd?: string;
  /** The whole environment: nothing is inherited. */
  env: Environment;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Measures `timeoutMs`. */
  clock?: Clock;
  /** For each of stdout and stderr. Default: 16 MB. */
  maxOutputBytes?: number;
  /** Past the limit on stdout, end the program (the default) or keep the tail. Stderr always keeps its tail. */
  overflow?: 'fail' | 'tail';
  /** Takes each line as it is printed. A line that is longer than 16 MB is left out. */
  onLine?(line: string, stream: 'stdout' | 'stderr'): void;
  /** What asks it to end. Default: SIGTERM. */
  stopSignal?: NodeJS.Signals;
  /** How long it has between that signal and SIGKILL. Default: 2 s. */
  graceMs?: number;
  /** Also end what it leaves running in the background when it exits by itself. */
  endLeftovers?: boolean;
  /** Also end it if this process is killed outright, or misses its deadline (`deadline.ts`). That costs a second, small process. */
  tied?: boolean;
}

export interface ProgramResult {
  /** `exited` also covers a signal that we did not send. */
  ending: 'exited' | 'timed-out' | 'aborted' | 'overflowed' | 'not-started';
  /** It exited by itself, with 0. */
  ok: boolean;
  /** How it ended, to follow the program's name in a sentence: `exited with 3`, `did not finish within 30s`. */
  summary: string;
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
  /** The start of stdout was discarded. */
  truncated: boolean;
}

type Ending = Pick<ProgramResult, 'ending' | 'summary'>;

const ABORTED: Ending = { ending: 'aborted', summary: 'was stopped before it finished' };
/** After the exit, the pipes stay open only if a process in the background has inherited them. */
const DRAIN_MS = 100;

/** Never rejects: every way of ending is a result. */
export async function runProgram(program: Program): Promise<ProgramResult> {
  const { command, args = [], cwd, env } = program;
  if (program.signal?.aborted) return neverRan(ABORTED);
  try {
    const child = execa()(command, args, { cwd, env, detached: ProcessTree.needsOwnGroup });
    if (child.pid === undefined) throw (await child).cause;
    const tree = new ProcessTree(child.pid);
    return await new Promise((finish) => supervise(child, tree, program, finish));
  } catch (error) {
    return neverRan({ ending: 'not-started', summary: `could not start: ${whyNotStarted(error, program)}` });
  }
}

function supervise(
  child: Subprocess,
  tree: ProcessTree,
  { input, signal, timeoutMs, clock = systemClock, maxOutputBytes = 16 * 1024 ** 2, ...program }: Program,
  finish: (result: ProgramResult) => void,
): void {
  const stdout = new Tail(maxOutputBytes);
  const stderr = new Tail(maxOutputBytes);
  let cutShort: Ending | undefined;
  // Waits for the operating system, before SIGKILL or after the exit, so it runs on real time and not on `clock`.
  let timer: NodeJS.Timeout | undefined;
  // The watchdog starts before the program gets its input, so the program never works unwatched.
  if (program.tied) tree.tieToThisProcess();
  const leaveDeadline = program.tied ? holdToDeadline(child.pid as number) : undefined;

  const end = (why: Ending): void => {
    if (cutShort) return;
    cutShort = why;
    if (child.exitCode !== null || child.signalCode !== null) return;
    tree.signal(program.stopSignal ?? 'SIGTERM');
    timer = setTimeout(() => tree.signal('SIGKILL'), program.graceMs ?? 2000);
  };
  const abort = (): void => end(ABORTED);
  const cancelTimeout =
    timeoutMs === undefined
      ? undefined
      : clock.after(timeoutMs, () =>
          end({ ending: 'timed-out', summary: `did not finish within ${formatDuration(timeoutMs)}` }),
        );
  signal?.addEventListener('abort', abort);

  child.stdout?.on('data', (chunk: Buffer) => {
    stdout.add(chunk);
    if (!stdout.truncated || program.overflow === 'tail') return;
    end({ ending: 'overflowed', summary: `wrote more than ${formatSize(maxOutputBytes)} of output` });
    child.stdout?.destroy();
  });
  child.stderr?.on('data', (chunk: Buffer) => stderr.add(chunk));
  const { onLine } = program;
  if (onLine) {
    readLines(child.stdout, (line) => onLine(line, 'stdout'));
    readLines(child.stderr, (line) => onLine(line, 'stderr'));
  }
  // A program need not read its input; its exit code says whether it worked.
  child.stdin?.on('error', () => {});
  if (program.keepInputOpen) child.stdin?.write(input ?? '');
  else child.stdin?.end(input);

  child.on('exit', () => {
    cancelTimeout?.();
    signal?.removeEventListener('abort', abort);
    clearTimeout(timer);
    if (leaveDeadline?.() && child.signalCode === 'SIGKILL') cutShort ??= ABORTED;
    if (cutShort) tree.signal('SIGKILL');
    else if (program.endLeftovers) tree.signalGroup('SIGKILL');
    tree.release();
    const closePipes = (): void => {
      for (const pipe of child.stdio) pipe?.destroy();
    };
    // The immediate lets the pipes be read once more, even if a busy process reaches this timer first.
    timer = setTimeout(() => setImmediate(closePipes), DRAIN_MS);
  });
  child.on('close', (exitCode, endedBy) => {
    clearTimeout(timer);
    finish({
      ...(cutShort ?? { ending: 'exited', summary: endedBy ? `was ended by ${endedBy}` : `exited with ${exitCode}` }),
      ok: !cutShort && exitCode === 0,
      exitCode,
      signal: endedBy,
      stdout: stdout.text(),
      stderr: stderr.text(),
      truncated: stdout.truncated,
    });
  });
}

function neverRan(ending: Ending): ProgramResult {
  return { ...ending, ok: false, exitCode: null, signal: null, stdout: '', stderr: '', truncated: false };
}

function whyNotStarted(error: unknown, { command, cwd, env }: Program): string {
  const code = codeOf(error);
  if (code === 'EACCES') return 'it is not executable';
  if (code === 'E2BIG') return 'its arguments and environment are too large';
  // execa and Node refuse these with a TypeError that quotes the value, which may be a secret.
  if (error instanceof TypeError) return 'its name is empty, or an argument or variable holds a NUL character';
  if (code !== 'ENOENT') return messageOf(error);
  if (cwd !== undefined && !existsSync(cwd)) return `the folder ${cwd} does not exist`;
  return findProgram(command, env, cwd) ? 'the interpreter on its #! line was not found' : 'it was not found';
}

/** The file that `command` would run, if there is one. */
export function findProgram(command: string, env: Environment, cwd = '.'): string | undefined {
  const folders = basename(command) === command ? (env.PATH ?? '/usr/bin:/bin').split(delimiter) : [''];
  return folders.map((folder) => resolve(cwd, folder, command)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The last `limit` bytes of a stream. */
class Tail {
  truncated = false;
  readonly #limit: number;
  readonly #chunks: Buffer[] = [];
  #size = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    this.truncated ||= this.#size > this.#limit;
    for (let [first] = this.#chunks; first && this.#size - first.length > this.#limit; [first] = this.#chunks) {
      this.#size -= first.length;
      this.#chunks.shift();
    }
  }

  text(): string {
    return decodeText(Buffer.concat(this.#chunks).subarray(Math.max(0, this.#size - this.#limit)));
  }
}
