import { readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../../base/errors';
import type { WorkLoop } from '../../base/work-loop';
import { portSpool, projectSpool, type SpooledRequest, spooledFiles } from '../../control/spool';
import type { Runtime } from '../runtime';
import { type HookListener, statusOf } from './hook-listener';

/** While the daemon runs, few requests come this way. Looking is cheap, and also works before the folders exist. */
const LOOK_EVERY_MS = 2000;

/** Takes in the requests that `orgloop hook` left as files. Each is removed once its events are stored. */
export class Spool {
  readonly #runtime: Runtime;
  readonly #hooks: HookListener;
  readonly #loop: WorkLoop;
  /** Files for a source that this revision does not have. */
  readonly #unclaimed = new Set<string>();

  constructor(runtime: Runtime, hooks: HookListener) {
    this.#runtime = runtime;
    this.#hooks = hooks;
    this.#loop = runtime.faults.loop('Cannot take in the reports that were kept', () => this.#drain(), {
      stalls: false,
    });
  }

  /** A revision has gone live. */
  follow(): void {
    this.#unclaimed.clear();
    this.#loop.trigger();
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  async #drain(): Promise<number> {
    const { folder, env, clock } = this.#runtime;
    const port = Number(new URL(this.#hooks.url as string).port || 80);
    for (const dir of [projectSpool(folder), portSpool(port, env)]) {
      for (const name of await spooledFiles(dir)) {
        const path = join(dir, name);
        if (!this.#unclaimed.has(path) && (await this.#take(path)) === 'later') break;
      }
    }
    return clock.now() + LOOK_EVERY_MS;
  }

  async #take(path: string): Promise<'later' | undefined> {
    const { daemonLog } = this.#runtime;
    try {
      const { source, headers, body } = JSON.parse(await readFile(path, 'utf8')) as SpooledRequest;
      // Only the daemon's own user can have put it there.
      await this.#hooks.receive(`/webhook/${encodeURIComponent(source)}`, { headers, body: Buffer.from(body) }, true);
      await rm(path, { force: true });
    } catch (error) {
      const status = statusOf(error);
      if (status === 503 || codeOf(error) === 'ENOENT') return 'later';
      if (status === 404) {
        if (this.#unclaimed.size === 0) daemonLog.report('system.warning', `${path} waits for its source`, error);
        this.#unclaimed.add(path);
      } else {
        await rename(path, `${path}.refused`);
        daemonLog.report('system.warning', `${path}.refused was set aside`, error);
      }
    }
    return undefined;
  }
}
