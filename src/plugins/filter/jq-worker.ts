import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { bundledFile } from '../../base/bundle';
import { messageOf } from '../../base/errors';
import { describeDuration } from '../../base/units';

export interface JqCall {
  program: string;
  /** One JSON value a line. */
  input: string;
}

export interface JqOutput {
  stdout: string;
  stderr: string;
  exitCode: number;
}

/** `failure` completes a sentence that begins with "jq". */
export type JqResult = (JqOutput & { failure?: undefined; ms: number }) | { failure: string };

export const LONGEST_CALL_MS = 5000;

/**
 * A thread that runs one jq call at a time, started when needed and replaced when a call must be stopped.
 * Its limits are on computing, so they use real time even when the engine's clock is simulated.
 */
class JqWorker {
  readonly #idleMs: number;
  #thread: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #idleTimer: NodeJS.Timeout | undefined;

  /** WebAssembly memory never shrinks, so the thread is ended after `idleMs` without work. */
  constructor(idleMs: number) {
    this.#idleMs = idleMs;
  }

  /** Waiting for its turn does not count against `limitMs`. Rejects only when jq cannot be started. */
  run(call: JqCall, limitMs: number): Promise<JqResult> {
    const result = this.#queue.then(() => this.#runNow(call, limitMs));
    this.#queue = result.catch(() => this.#end());
    return result;
  }

  async #runNow(call: JqCall, limitMs: number): Promise<JqResult> {
    clearTimeout(this.#idleTimer);
    const thread = this.#thread ?? (await this.#start());
    const started = performance.now();
    let timer: NodeJS.Timeout | undefined;
    const result = await new Promise<JqResult>((resolve) => {
      thread.removeAllListeners('message').removeAllListeners('error');
      thread.on('message', (output: JqOutput) => resolve({ ...output, ms: performance.now() - started }));
      thread.on('error', (error) => resolve({ failure: whyCrashed(error) }));
      // The immediate lets a reply be read that came while this thread was busy.
      const failure = `did not finish within ${describeDuration(limitMs)}`;
      timer = setTimeout(() => setImmediate(resolve, { failure }), limitMs);
      thread.postMessage(call);
    });
    clearTimeout(timer);
    thread.unref();
    if (result.failure) this.#end();
    else this.#idleTimer = setTimeout(() => this.#end(), this.#idleMs).unref();
    return result;
  }

  async #start(): Promise<Worker> {
    const thread = new Worker(bundledFile('jq.cjs'), {
      env: {},
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
    await once(thread, 'message');
    this.#thread = thread;
    return thread;
  }

  #end(): void {
    void this.#thread?.terminate();
    this.#thread = undefined;
  }
}

function whyCrashed(error: unknown): string {
  const message = messageOf(error);
  return /^Aborted|memory|stack size/i.test(message) ? 'ran out of memory' : `crashed: ${message}`;
}

export const mainWorker = new JqWorker(600_000);
/** For the programs that have held up the main one. */
export const slowWorker = new JqWorker(5000);
