// The npm packages that a project takes modules and plugins from, which git does not hold.
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { UserError } from '../../base/errors';
import { repositoryOf } from '../../base/repository';
import { runGit } from '../../sdk/process/git';
import { type ProgramResult, runProgram } from '../../sdk/process/run';
import type { Host } from '../host';
import { findProject } from '../project/place';

const LOCKFILE = 'package-lock.json';

/** Packages that are there already, from an earlier step or another package manager, are left alone. */
export async function installPackages(host: Host): Promise<void> {
  const folder = lockfileFolder(findProject(host).dir);
  if (folder !== undefined && !existsSync(join(folder, 'node_modules'))) await npmCi(host, folder);
}

/**
 * Gives `use` what to pass as `--base`: the ref itself, or, if the lockfile has changed since, a checkout of the ref
 * that has its own packages installed.
 */
export async function withBase<Result>(
  host: Host,
  ref: string,
  use: (base: string) => Promise<Result>,
): Promise<Result> {
  const { dir } = findProject(host);
  const root = repositoryOf(dir);
  const folder = lockfileFolder(dir);
  if (root === undefined || folder === undefined) return use(ref);
  const git = (...args: string[]): Promise<ProgramResult> => runGit(args, { cwd: folder, env: host.env });
  const changed = await git('diff', '--name-only', '--diff-filter=M', '--end-of-options', ref, '--', LOCKFILE);
  if (changed.stdout === '') return use(ref);

  const checkout = await mkdtemp(join(tmpdir(), 'orgloop-base-'));
  try {
    requireSuccess('git worktree add', await git('worktree', 'add', '--detach', '--end-of-options', checkout, ref));
    await npmCi(host, join(checkout, relative(root, folder)));
    return await use(checkout);
  } finally {
    await rm(checkout, { recursive: true, force: true });
    await git('worktree', 'prune');
  }
}

/** The nearest folder with a lockfile, from the project's up to the root of its repository. */
function lockfileFolder(projectDir: string): string | undefined {
  const root = repositoryOf(projectDir) ?? projectDir;
  for (let dir = projectDir; ; dir = dirname(dir)) {
    if (existsSync(join(dir, LOCKFILE))) return dir;
    if (dir === root || dir === dirname(dir)) return undefined;
  }
}

async function npmCi({ env }: Host, cwd: string): Promise<void> {
  // The change's `.npmrc` could name one of its own scripts as git, which npm runs for a dependency from a repository.
  const args = ['ci', '--ignore-scripts', '--git=git', '--no-audit', '--no-fund', '--loglevel=error'];
  requireSuccess('npm ci', await runProgram({ command: 'npm', args, cwd, env }));
}

function requireSuccess(name: string, { ok, summary, stderr }: ProgramResult): void {
  if (!ok) throw new UserError('no-packages', `"${name}" ${summary}`, stderr.trim());
}
