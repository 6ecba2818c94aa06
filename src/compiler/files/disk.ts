import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { readTextIfPresent } from '../../base/files';
import { repositoryOf } from '../../base/repository';
import { type ProjectFiles, pathFrom } from './files';

const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE']);

export function diskFiles(projectDir: string, stateDir?: string): ProjectFiles {
  const dir = realpathSync.native(projectDir);
  const repository = repositoryOf(dir);
  return {
    dir,
    boundary: pathFrom(dir, repository ?? dir),
    state: stateDir && existsSync(stateDir) ? pathFrom(dir, realpathSync.native(stateDir)) : undefined,
    stat: (path) =>
      attempt(path, () => {
        const absolute = resolve(dir, path);
        const stats = statSync(absolute, { throwIfNoEntry: false });
        // Reading a pipe or a device would never end.
        if (!stats?.isFile() && !stats?.isDirectory()) return undefined;
        const real = realpathSync.native(absolute);
        const executable = process.platform === 'win32' || (stats.mode & 0o111) !== 0;
        return {
          path,
          real: real === absolute ? path : pathFrom(dir, real),
          folder: stats.isDirectory(),
          size: stats.size,
          executable,
          identity: `${stats.ino}:${stats.ctimeMs}`,
        };
      }),
    read: ({ path }) => attempt(path, () => readFileSync(resolve(dir, path))) ?? Buffer.alloc(0),
    list(folder) {
      const entries = attempt(folder, () => readdirSync(resolve(dir, folder), { withFileTypes: true }));
      if (entries?.length === 0 && repository && isSubmodule(repository, resolve(dir, folder))) {
        const help = 'Run "git submodule update --init". In CI, have the checkout fetch submodules.';
        throw new UserError('missing-file', `${folder} is a submodule that is not checked out`, help);
      }
      return (entries ?? []).map((entry) => ({ name: entry.name, folder: entry.isDirectory() }));
    },
  };
}

function isSubmodule(repository: string, folder: string): boolean {
  const declared = (readTextIfPresent(join(repository, '.gitmodules')) ?? '').matchAll(
    /^\s*path\s*=\s*"?(.*?)"?\s*$/gm,
  );
  return [...declared].some(([, path]) => path === pathFrom(repository, realpathSync.native(folder)));
}

/** What cannot be read must never pass for absent, or a plan would remove all that it declares. */
function attempt<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (ABSENT.has(codeOf(error) ?? '')) return undefined;
    throw new UserError('unreadable-file', `${path} cannot be read: ${messageOf(error).split(',')[0]}`);
  }
}
