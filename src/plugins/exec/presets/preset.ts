// What the actor needs to know about each coding agent: how to start it, and how to read what it prints.
import type { JsonObject } from '../../../base/json';
import type { ExecConfig } from '../../../generated/actor-exec';
import type { Outage, RunOutcome, Tokens, TranscriptEntry } from '../../../graph/run';
import type { McpServer } from '../../../sdk/actor';
import { ToolCalls } from '../../../sdk/agents/tool-calls';
import type { Environment, Finding } from '../../../sdk/plugin';
import type { ProgramResult } from '../../../sdk/process/run';

/** The agent's conversation in one workspace. */
export interface Session {
  id: string;
  /** What it has cost so far, for an agent that reports only that sum. */
  totalCostUsd?: number;
}

/** The installed agent. */
export interface AgentProgram {
  env: Environment;
  /** Runs it for a quick answer, with other arguments than those of a run. */
  ask(args: string[]): Promise<ProgramResult>;
}

export interface Launch extends AgentProgram {
  access: NonNullable<ExecConfig['access']>;
  cwd: string;
  /** The config's `args`. They go after the preset's own, and so win over them. */
  extraArgs: string[];
  /** What the agent is denied: the files whose paths begin with `envFiles`, and all that is in `stateDir`. */
  denied: { envFiles: string; stateDir: string };
  /** The folder holds a fork's code, so the agent must not obey the settings and hooks in it. */
  isFork: boolean;
  resume?: Session;
  maxCostUsd?: number;
  /** `orgloop mcp`, which the agent is to start. Its variables are among the agent's own. */
  tools?: McpServer;
}

export interface Preset {
  harness: string;
  /** The arguments, and any variables to add. */
  start(launch: Launch): Promise<{ args: string[]; env?: Environment }>;
  createReader(launch: Launch, transcribe: Transcribe): OutputReader;
  /** What it prints on standard error when it cannot begin because another run is using its files. */
  busyError?: RegExp;
  /** How the agent is logged in, or undefined if it is not. */
  findLogin(program: AgentProgram): Promise<Pick<Finding, 'detail' | 'identity'> | undefined>;
  howToLogIn: string;
}

export type Transcribe = (entry: TranscriptEntry) => void;

/** Gathers what an agent says about one run, from the JSON lines that it prints. */
export abstract class OutputReader {
  /** Set once the conversation has begun. */
  session?: Session;
  answer = '';
  /** It has begun some work whose end it has not reported. */
  isWorking = false;
  /** An agent may fail and still exit with 0. */
  failure?: { outcome: RunOutcome; message: string };
  /** The model's latest reply was this outage, and the agent is waiting to try again. */
  waitingOut?: { outage: Outage; message: string };
  model?: string;
  turns?: number;
  tokens?: Tokens;
  /** The tokens as the agent itself spells them. */
  usage?: unknown;
  costUsd?: number;
  calls = new ToolCalls();
  protected readonly launch: Launch;
  protected readonly transcribe: Transcribe;

  constructor(launch: Launch, transcribe: Transcribe) {
    this.launch = launch;
    this.transcribe = transcribe;
  }

  abstract read(record: JsonObject): void;

  /** Called once the program has ended, to add what it does not print. */
  async finish(): Promise<void> {}

  protected fail(message: string, outage: Outage | undefined): void {
    this.failure = { outcome: outage ? { code: 'outage', outage } : { code: 'agent_error' }, message };
  }

  protected say(text: string): void {
    this.answer = text;
    this.transcribe({ kind: 'message', text });
  }

  protected addTokens(counts: Record<keyof Tokens, unknown>): void {
    this.tokens ??= { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    for (const kind of Object.keys(counts) as (keyof Tokens)[]) this.tokens[kind] += numberOf(counts[kind]);
  }

  protected addCost(usd: unknown): void {
    this.costUsd = (this.costUsd ?? 0) + numberOf(usd);
  }
}

export function numberOf(value: unknown): number {
  return Number(value) || 0;
}
