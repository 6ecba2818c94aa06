import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { digest } from '../../base/digest';
import type { TransformSetup } from '../../sdk/transform';

const TRIES_OF_OWN_FILE = 2;

/**
 * Gives a function that calls `run` on a file with the applied text: the project's own while it is unchanged, since a script
 * may load its neighbours, and otherwise a copy. An edit thus takes effect only through an apply.
 */
export function appliedFile(
  { path, content }: { path: string; content: string },
  { projectDir, dataDir }: TransformSetup,
): <Result>(run: (file: string) => Promise<Result>) => Promise<Result> {
  // Neither a byte order mark nor a carriage return can stand on a `#!` line.
  const runnable = Buffer.from(content.replace(/^\ufeff/, '').replaceAll('\r\n', '\n'));
  const own = resolve(projectDir, path);
  const copy = join(dataDir, digest(runnable), basename(path));

  function isRunnable(file: string): boolean {
    try {
      const { mode, size } = statSync(file);
      return (mode & 0o100) !== 0 && size === runnable.length && readFileSync(file).equals(runnable);
    } catch {
      return false; // Missing or unreadable, so the copy serves.
    }
  }

  function versionOfOwn(): string | undefined {
    const stats = existsSync(own) ? statSync(own, { throwIfNoEntry: false }) : undefined;
    return stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
  }

  return async (run) => {
    for (let tries = 0; tries < TRIES_OF_OWN_FILE; tries++) {
      const version = versionOfOwn();
      if (!isRunnable(own)) break;
      const result = await run(own);
      // A file that is being saved is empty for a moment, and an empty script drops its event.
      if (versionOfOwn() === version) return result;
    }
    if (!isRunnable(copy)) {
      const draft = `${copy}.${process.pid}.tmp`;
      mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
      writeFileSync(draft, runnable, { mode: 0o700 });
      renameSync(draft, copy);
    }
    return run(copy);
  };
}
