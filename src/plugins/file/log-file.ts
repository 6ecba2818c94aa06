import { lstatSync, type Stats } from 'node:fs';
import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf, messageOf } from '../../base/errors';
import { stringifyJson } from '../../base/json';
import { PathQueues } from '../../base/path-queues';
import { parseDuration, parseSize } from '../../base/units';
import type { FileLoggerConfig } from '../../generated/logger-file';
import type { LogEntry } from '../../graph/log-entry';
import type { PluginContext } from '../../sdk/plugin';
import { setAside, tidyRotated } from './rotated';

// During an apply, a logger and its successor both write to the same path.
const writes = new PathQueues();
const tidying = new PathQueues();

const NEWLINE = 10;
const TIDY_EVERY_MS = 3_600_000;

/** Opens the file for each batch, so that it may be moved, deleted or shared with another daemon at any time. */
export class LogFile {
  readonly #path: string;
  readonly #rotation: FileLoggerConfig['rotation'];
  readonly #context: PluginContext;
  readonly #maxBytes: number;
  readonly #maxAgeMs: number;
  /** The file as our last write left it. */
  #known: { inode: number; size: number; startedAt: number } | undefined;
  #tidiedAt = Number.NEGATIVE_INFINITY;
  #tidied: Promise<void> | undefined;

  constructor(path: string, rotation: FileLoggerConfig['rotation'], context: PluginContext) {
    this.#path = path;
    this.#rotation = rotation;
    this.#context = context;
    this.#maxBytes = parseSize(rotation.max_size);
    this.#maxAgeMs = parseDuration(rotation.max_age);
  }

  /** Writes as many entries as fit and gives their number, which is 0 when it had to rotate first. */
  append(entries: readonly LogEntry[]): Promise<number> {
    return writes.run(this.#path, async () => {
      const file = await this.#open();
      const count = await this.#fill(file, entries).finally(() => file.close());
      const now = this.#context.clock.now();
      if (count === 0) {
        await setAside(this.#path, now);
        this.#known = undefined;
      }
      if (count === 0 || now - this.#tidiedAt > TIDY_EVERY_MS) this.#tidy(now);
      return count;
    });
  }

  /** Resolves when compression, which goes on beside the writing, has ended. */
  async tidied(): Promise<void> {
    await this.#tidied;
  }

  async #open(): Promise<FileHandle> {
    try {
      return await open(this.#path, 'a+', 0o600);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
      await mkdir(dirname(this.#path), { recursive: true, mode: 0o700 });
      return open(this.#path, 'a+', 0o600);
    }
  }

  async #fill(file: FileHandle, entries: readonly LogEntry[]): Promise<number> {
    const stats = await file.stat();
    const now = this.#context.clock.now();
    const { startedAt, isTorn } = await this.#inspect(file, stats, now);
    const isOld = stats.size > 0 && now - startedAt >= this.#maxAgeMs;
    const room = isOld ? 0 : this.#maxBytes - stats.size;
    let lines = entries.map((entry) => stringifyJson(entry));
    const encoded = (): Buffer => Buffer.from(`${isTorn ? '\n' : ''}${lines.join('\n')}\n`);
    let bytes = encoded();
    // Renaming a link, such as /dev/stdout, would break it for everyone.
    if (bytes.length > room && lstatSync(this.#path).isFile()) {
      lines = lines.slice(0, Math.max(countFitting(lines, room - Number(isTorn)), stats.size > 0 ? 0 : 1));
      if (lines.length === 0) return 0;
      bytes = encoded();
    }
    // One call, so that another daemon's lines cannot land inside ours.
    const { bytesWritten } = await file.write(bytes);
    if (bytesWritten < bytes.length) {
      await file.truncate(stats.size);
      throw new Error(`there is no room left for ${this.#path}`);
    }
    this.#known = { inode: stats.ino, size: stats.size + bytes.length, startedAt };
    return lines.length;
  }

  /** When the file's first entry was logged, and whether a crash left its last line unfinished. */
  async #inspect(file: FileHandle, { ino, size }: Stats, now: number): Promise<{ startedAt: number; isTorn: boolean }> {
    if (size === 0) return { startedAt: now, isTorn: false };
    const known = this.#known?.inode === ino ? this.#known : undefined;
    if (known?.size === size) return { startedAt: known.startedAt, isTorn: false };
    const head = Buffer.alloc(4096);
    const last = Buffer.alloc(1);
    await Promise.all([file.read(head, 0, head.length, 0), file.read(last, 0, 1, size - 1)]);
    const [, timestamp = ''] = /"timestamp":"([^"]+)"/.exec(head.toString()) ?? [];
    return { startedAt: Date.parse(timestamp) || (known?.startedAt ?? now), isTorn: last[0] !== NEWLINE };
  }

  #tidy(now: number): void {
    this.#tidiedAt = now;
    const { max_files: keep, compress } = this.#rotation;
    this.#tidied = tidying
      .run(this.#path, () => tidyRotated(this.#path, { keep, compress, since: now - this.#maxAgeMs }))
      .catch((error) => this.#context.warn(`could not tidy its rotated files: ${messageOf(error)}`));
  }
}

function countFitting(lines: readonly string[], room: number): number {
  let left = room;
  return lines.findIndex((line) => {
    left -= Buffer.byteLength(line) + 1;
    return left < 0;
  });
}
