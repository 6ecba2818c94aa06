import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { bundledFile } from '../../base/bundle';
import type { Parameter } from '../database';

export interface ScanRequest {
  text: string;
  parameters: Parameter[];
}

export type ScanReply = { rows: unknown[] } | { failure: string };

/** The thread takes about 15 MB, so it is not kept for long. */
const IDLE_MS = 30_000;

/** Reads a database file in another thread, one query at a time, so that the daemon's main thread keeps serving. */
export class Scanner {
  readonly #path: string;
  #thread: Worker | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  all<Row>(request: ScanRequest): Promise<Row[]> {
    return this.#oneAtATime(async () => {
      this.#thread ??= new Worker(bundledFile('scanner.cjs'), {
        workerData: this.#path,
        execArgv: [],
        resourceLimits: { maxYoungGenerationSizeMb: 2 },
      });
      this.#thread.postMessage(request);
      const [reply] = (await once(this.#thread, 'message').catch((error: unknown) => {
        this.#thread = undefined;
        throw error;
      })) as [ScanReply];
      this.#idleTimer = setTimeout(() => void this.close(), IDLE_MS).unref();
      if ('failure' in reply) throw new Error(reply.failure);
      return reply.rows as Row[];
    });
  }

  /** Lets go of the file, until the next query. */
  close(): Promise<void> {
    return this.#oneAtATime(async () => {
      const thread = this.#thread;
      if (!thread) return;
      this.#thread = undefined;
      thread.postMessage(undefined);
      await once(thread, 'exit').catch(() => {});
    });
  }

  #oneAtATime<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(() => {
      clearTimeout(this.#idleTimer);
      return work();
    });
    this.#last = result.catch(() => {});
    return result;
  }
}
