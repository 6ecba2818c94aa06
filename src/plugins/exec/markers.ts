import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '../../base/files';
import type { PluginContext } from '../../sdk/plugin';
import type { RunMarker } from '../../sdk/process/run-marker';

/** Time for a hook that started with the run's end to get as far as reading the marker. */
const KEPT_MS = 30_000;

/** The markers of one actor's runs. */
export class Markers {
  readonly #context: PluginContext;
  readonly #ended = new Map<string, NodeJS.Timeout>();

  constructor(context: PluginContext) {
    this.#context = context;
  }

  async during<Result>(run: (file: string) => Promise<Result>): Promise<Result> {
    const { dataDir, projectDir } = this.#context;
    const file = join(dataDir, `${randomUUID()}.run`);
    await mkdir(dataDir, { recursive: true });
    await writeFile(file, JSON.stringify({ projectDir } satisfies RunMarker));
    const result = await run(file);
    // The work is done, so no failure here may make it run again.
    await writeAtomically(file, JSON.stringify({ projectDir, endedAt: Date.now() } satisfies RunMarker)).catch(
      () => {},
    );
    this.#ended.set(file, setTimeout(() => this.#remove(file), KEPT_MS).unref());
    return result;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#ended.keys()].map((file) => this.#remove(file)));
  }

  async #remove(file: string): Promise<void> {
    clearTimeout(this.#ended.get(file));
    this.#ended.delete(file);
    await rm(file, { force: true }).catch(() => {});
  }
}
