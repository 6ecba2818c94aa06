import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

/**
 * In a worktree or a submodule, `.git` is a file. An empty folder of that name does not count, for git either:
 * Codex leaves one in /tmp if it is killed while its sandbox is running.
 */
export function isRepository(dir: string): boolean {
  const git = join(dir, '.git');
  return existsSync(join(git, 'HEAD')) || (existsSync(git) && statSync(git).isFile());
}

/** The top folder of the git repository that `dir` is in. */
export function repositoryOf(dir: string): string | undefined {
  if (isRepository(dir)) return dir;
  return dirname(dir) === dir ? undefined : repositoryOf(dirname(dir));
}
