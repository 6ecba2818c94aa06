// Starts the actor's program for a wake, and reads what it prints.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../base/errors';
import { stringifyJson } from '../../base/json';
import { parseSize } from '../../base/units';
import type { ExecConfig } from '../../generated/actor-exec';
import type { Attempt, Wake } from '../../sdk/actor';
import { buildMessage } from '../../sdk/agents/message';
import { recordOf } from '../../sdk/agents/tool-calls';
import type { Environment, PluginContext } from '../../sdk/plugin';
import { withAppliedProgram } from '../../sdk/process/applied-program';
import { configuredPath, configuredProgram } from '../../sdk/process/paths';
import { type Program, type ProgramResult, runProgram } from '../../sdk/process/run';
import { environmentOf, setupEnvironmentOf, variablesOf } from './environment';
import { Markers } from './markers';
import { progressOf } from './outcome';
import { PRESETS } from './presets';
import type { AgentProgram, Launch, Preset, Session } from './presets/preset';
import type { Run } from './run';
import { WorkspaceRefusal } from './workspace/target';

interface WorkspaceOptions {
  behind?: string;
  isFork?: boolean;
  resume?: Session;
  /** The session that is resumed already holds this wake's message. */
  isMessageKnown?: boolean;
  onSession?(session: Session): void;
}

/** It must end before a probe's time is up, and before the daemon stops waiting for a run that it has ended. */
const QUESTION_TIMEOUT_MS = 7000;
const DRAIN_WITH_TOOL = 'In place of any "drain_command", call the inbox_drain tool of the orgloop server.';
const GO_ON = 'An outage interrupted you. Go on with the task above.';

export class Runner {
  /** The program and its leading arguments. */
  readonly words: [string, ...string[]];
  /** The folder that `cwd` names, or the project's. */
  readonly folder: string;
  readonly #config: ExecConfig;
  readonly #context: PluginContext;
  readonly #markers: Markers;

  constructor(config: ExecConfig, context: PluginContext) {
    const [command = '', ...leading] = (config.command ?? [config.preset]).map(String);
    this.folder = configuredPath(config.cwd ?? '.', context);
    // A relative path never starts at a workspace, where a pull request could put a program of its own.
    this.words = [config.cwd === undefined ? configuredProgram(command, context) : command, ...leading];
    this.#config = config;
    this.#context = context;
    this.#markers = new Markers(context);
  }

  get environment(): Environment {
    return environmentOf(this.#config, this.#context.env());
  }

  agentIn(cwd: string): AgentProgram {
    const env = this.environment;
    return { env, ask: (args) => this.#start(args, { cwd, env, timeoutMs: QUESTION_TIMEOUT_MS }) };
  }

  async run(wake: Wake, attempt: Attempt, cwd: string, options: WorkspaceOptions = {}): Promise<Run> {
    const { preset, command } = this.#config;
    const startedAt = this.#context.clock.now();
    const input = this.inputOf(wake, options.behind);
    attempt.transcribe?.({ kind: 'prompt', text: input.toString() });
    const ending = await this.#markers.during((marker) => {
      const env = { ...this.environment, ...variablesOf(wake, marker), ORGLOOP_BEHIND: options.behind };
      // The program ends if this daemon dies, since the next daemon runs the wake again in the same folder.
      const program = { cwd, env, input, signal: attempt.signal, overflow: 'tail', tied: true } as const;
      return preset ? this.#runAgent(PRESETS[preset], program, attempt, options) : this.#runPlain(program, attempt);
    });
    const timedOut = ending.result.ending === 'aborted' && hasTimedOut(attempt);
    return { ...ending, wake, command: String(command?.[0] ?? preset), cwd, startedAt, timedOut };
  }

  /** Runs the workspace's `setup`, which gets the actor's `env` but none of the agent's keys. */
  async setUp(wake: Wake, attempt: Attempt, cwd: string): Promise<void> {
    const [command, ...args] = this.#config.workspace?.setup?.map(String) ?? [];
    if (command === undefined) return;
    const maxOutputBytes = parseSize(this.#config.max_output);
    const result = await this.#markers.during((marker) => {
      const env = { ...setupEnvironmentOf(this.#config, this.#context.env()), ...variablesOf(wake, marker) };
      return runProgram({
        command,
        args,
        cwd,
        env,
        maxOutputBytes,
        signal: attempt.signal,
        overflow: 'tail',
        tied: true,
      });
    });
    if (result.ok) return;
    const message = `Its workspace's setup, ${command}, ${result.summary}`;
    const isItsFault = result.ending === 'exited' || hasTimedOut(attempt);
    throw isItsFault ? new WorkspaceRefusal(message, result.stdout + result.stderr) : new Error(message);
  }

  close(): Promise<void> {
    return this.#markers.close();
  }

  async #runPlain(program: Omit<Program, 'command'>, attempt: Attempt): Promise<Pick<Run, 'result'>> {
    const result = await this.#start(this.#config.args.map(String), {
      ...program,
      maxOutputBytes: parseSize(this.#config.max_output),
      onLine: attempt.transcribe && ((text, kind) => attempt.transcribe?.({ kind, text })),
    });
    return { result };
  }

  async #runAgent(
    preset: Preset,
    program: Omit<Program, 'command'> & { cwd: string },
    attempt: Attempt,
    options: WorkspaceOptions,
  ): Promise<Pick<Run, 'result' | 'output' | 'resumed' | 'wasBusy'>> {
    const { resume, isFork = false, onSession } = options;
    const { projectDir, stateRoot = join(projectDir, '.orgloop') } = this.#context;
    const launch: Launch = {
      ...this.agentIn(program.cwd),
      access: this.#config.access ?? 'read',
      cwd: program.cwd,
      extraArgs: this.#config.args.map(String),
      denied: { envFiles: join(realpathSync(projectDir), '.env'), stateDir: realpathSync(stateRoot) },
      isFork,
      resume,
      maxCostUsd: attempt.maxCostUsd,
      tools: await attempt.openTools?.(),
    };
    const output = preset.createReader(launch, (entry) => attempt.transcribe?.(entry));
    attempt.watchProgress?.(() => progressOf(output, this.#config));
    const { args, env } = await preset.start(launch);
    const result = await this.#start(args, {
      ...program,
      input: resume && options.isMessageKnown ? GO_ON : program.input,
      env: { ...program.env, ...launch.tools?.env, ...env },
      maxOutputBytes: parseSize(this.#config.max_output),
      // On this signal, unlike on SIGTERM, Claude Code still reports what the run has cost.
      stopSignal: 'SIGINT',
      onLine(line, stream) {
        const record = stream === 'stdout' ? recordOf(line) : undefined;
        if (!record) return attempt.transcribe?.({ kind: stream, text: line });
        const hadSession = output.session !== undefined;
        output.read(record);
        if (output.session && !hadSession) onSession?.(output.session);
      },
    });

    // Each agent words it differently when a session is gone, but all fail before the conversation begins.
    const neverBegan = !output.session && result.ending === 'exited' && !result.ok;
    const wasBusy = neverBegan && preset.busyError?.test(result.stderr);
    const isSessionGone = resume && neverBegan && !wasBusy;
    if (isSessionGone) return this.#runAgent(preset, program, attempt, { ...options, resume: undefined });
    await output.finish().catch((error) => this.#context.warn(`A run's figures are incomplete: ${messageOf(error)}`));
    return { result, output, resumed: resume !== undefined, wasBusy };
  }

  #start(args: string[], program: Omit<Program, 'command'>): Promise<ProgramResult> {
    return withAppliedProgram(this.#context, [...this.words, ...args], this.folder, (command, words) =>
      runProgram({ ...program, command, args: words }),
    );
  }

  /** The program's input. It is a buffer, so that it takes no room in the heap during a long run. */
  inputOf(wake: Wake, behind?: string): Buffer {
    const { event, events, prompt } = wake;
    if (this.#config.stdin === 'json')
      return Buffer.from(`${stringifyJson({ event, events, launch_prompt: prompt })}\n`);
    const moved =
      behind &&
      `The remote branch has moved on to commit ${behind}, which could not be combined with the work in this checkout. Do that first.`;
    const drain = wake.notice && this.#config.preset && DRAIN_WITH_TOOL;
    return Buffer.from(buildMessage(wake, [moved, drain].filter(Boolean).join('\n')));
  }
}

function hasTimedOut({ signal }: Attempt): boolean {
  return (signal.reason as Error | undefined)?.name === 'TimeoutError';
}
