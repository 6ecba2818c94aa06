import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { digest } from '../../base/digest';
import { messageOf } from '../../base/errors';
import { readTextIfPresent, writeAtomically } from '../../base/files';
import type { PluginContext } from '../../sdk/plugin';

const MOST_THREADS = 5000;

/** Which message began the thread for each key. To forget one only starts a new thread. */
export class Threads {
  readonly #context: PluginContext;
  #known: Map<string, string> | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(context: PluginContext) {
    this.#context = context;
  }

  /**
   * Calls `post` with the key's thread, if it has one, and keeps the thread that it gives back. Posts take turns, or
   * two with one key could both start a thread. Slack takes about one a second anyway.
   */
  within<Result extends { thread?: string }>(key: string, post: (thread?: string) => Promise<Result>): Promise<Result> {
    const name = digest(key);
    const done = this.#turn.then(async () => {
      this.#known ??= this.#load();
      const before = this.#known.get(name);
      const result = await post(before);
      // Set anew, so that the threads to be forgotten first are the quietest.
      this.#known.delete(name);
      if (result.thread) this.#known.set(name, result.thread);
      if (result.thread !== before) await this.#save(this.#known);
      return result;
    });
    this.#turn = done.catch(() => {});
    return done;
  }

  get #file(): string {
    return join(this.#context.dataDir, 'threads.txt');
  }

  #load(): Map<string, string> {
    const lines = (readTextIfPresent(this.#file) ?? '').matchAll(/^(\w+) ([\d.]+)$/gm);
    return new Map(Array.from(lines, ([, name = '', thread = '']) => [name, thread]));
  }

  /** The message is out by now, so a failure here must not make the wake go again. */
  async #save(known: Map<string, string>): Promise<void> {
    for (const name of [...known.keys()].slice(0, -MOST_THREADS)) known.delete(name);
    try {
      await mkdir(this.#context.dataDir, { recursive: true, mode: 0o700 });
      await writeAtomically(this.#file, Array.from(known, (entry) => `${entry.join(' ')}\n`).join(''));
    } catch (error) {
      this.#context.warn(`Threads will be forgotten at the next restart: ${messageOf(error)}`);
    }
  }
}
