import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { bundledFile } from '../../base/bundle';
import type { Parameter } from '../database';

export interface Question {
  text: string;
  parameters: Parameter[];
}

export type Answer = { rows: unknown[] } | { failure: string };

/** The thread takes about 15 MB, so it is not kept for long. */
const IDLE_MS = 30_000;

/** Reads a database file in another thread, one query at a time, so that the daemon's own keeps serving. */
export class Scanner {
  readonly #path: string;
  #thread: Worker | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  all<Row>(question: Question): Promise<Row[]> {
    return this.#inTurn(async () => {
      this.#thread ??= new Worker(bundledFile('scanner.cjs'), {
        workerData: this.#path,
        execArgv: [],
        resourceLimits: { maxYoungGenerationSizeMb: 2 },
      });
      this.#thread.postMessage(question);
      const [answer] = (await once(this.#thread, 'message').catch((error: unknown) => {
        this.#thread = undefined;
        throw error;
      })) as [Answer];
      this.#idleTimer = setTimeout(() => void this.close(), IDLE_MS).unref();
      if ('failure' in answer) throw new Error(answer.failure);
      return answer.rows as Row[];
    });
  }

  /** Lets go of the file, until the next query. */
  close(): Promise<void> {
    return this.#inTurn(async () => {
      const thread = this.#thread;
      if (!thread) return;
      this.#thread = undefined;
      thread.postMessage(undefined);
      await once(thread, 'exit').catch(() => {});
    });
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(() => {
      clearTimeout(this.#idleTimer);
      return work();
    });
    this.#last = result.catch(() => {});
    return result;
  }
}
