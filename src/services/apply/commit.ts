import { realpathSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { distinct } from '../../base/collections';
import { isYaml, pathFrom } from '../../compiler/files/files';
import type { LocalCompilation } from '../project/compile';

/** With `-z` a path is never quoted. Each kind of entry has its own number of fields in front of it. */
const ENTRY = /^(?:1 (\S\S)(?: \S+){6}|u(?: \S+){9}|[?!]) (.*)$/s;

/**
 * The commit that a project was compiled from, with `-dirty` if a file of its graph differs from it. Undefined without
 * git, a repository or a first commit.
 */
export async function commitOf({ place, repository, sources }: LocalCompilation): Promise<string | undefined> {
  const { runGit } = await import('../../sdk/process/git');
  const dir = realpathSync.native(place.dir);
  const root = resolve(dir, repository);
  const fromRoot = (paths: Set<string>): string[] =>
    [...paths]
      .map((path) => pathFrom(root, resolve(dir, path)))
      .filter((path) => !/^\.\.(\/|$)|(^|\/)node_modules\//.test(path));
  const files = fromRoot(sources.files);
  const folders = new Set(fromRoot(sources.folders));
  // Git is asked about top folders and not about each file, since a path inside a submodule would find nothing.
  const tops = distinct([...files, ...folders].map((path) => path.split('/')[0] as string));
  const options = ['--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames', '--ignored=matching'];
  const args = ['--no-optional-locks', '--literal-pathspecs', 'status', ...options, '--untracked-files=normal'];
  const { stdout } = await runGit([...args, '--', ...tops], { cwd: root, timeoutMs: 10_000 });
  const commit = /^# branch\.oid ([0-9a-f]{12})/.exec(stdout)?.[1];
  const used = new Set(files.flatMap(withFolders));
  const isDirty = stdout.split('\0').some((entry) => {
    const [, state, path] = ENTRY.exec(entry) ?? [];
    if (path === undefined) return false;
    // A deleted file was not read, but would have been if it lay in a folder that is loaded whole.
    const wasLoaded = isYaml(path) && withFolders(path).some((folder) => folders.has(folder));
    return used.has(path.replace(/\/$/, '')) || (state?.includes('D') && wasLoaded);
  });
  return commit && (isDirty ? `${commit}-dirty` : commit);
}

/** `a/b/c`, `a/b`, `a` and `.`. */
function withFolders(path: string): string[] {
  return path === '.' ? [path] : [path, ...withFolders(posix.dirname(path))];
}
