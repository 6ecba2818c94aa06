// The one fetched copy of a repository, of which every workspace is a worktree.
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Environment, PluginContext } from '../../../sdk/plugin';
import { runGit } from '../../../sdk/process/git';
import { gitEnvironment, type Location, outputOfGit } from '../../../sdk/process/git-remote';
import type { ProgramResult } from '../../../sdk/process/run';
import { folderLocks } from './locks';

/** Commits by the full names of the refs that were fetched. */
export type Refs = ReadonlyMap<string, string>;

export const DEFAULT_BRANCH_REF = 'refs/remotes/default/HEAD';
export const branchRef = (branch: string): string => `refs/remotes/origin/${branch}`;
export const pullRef = (pull: number): string => `refs/remotes/pull/${pull}/head`;

/** One fetch serves many wakes, so no single wake's timeout may end it. */
const LONGEST_COMMAND_MS = 30 * 60_000;

export class Copy {
  readonly path: string;
  readonly #context: PluginContext;
  /** The fetch that has not begun yet. Every wake that asks meanwhile shares it. */
  #nextFetch: { refspecs: Set<string>; refs: Promise<Refs> } | undefined;

  constructor(path: string, context: PluginContext) {
    this.path = path;
    this.#context = context;
  }

  /** Brings every branch up to date, and with them a pull request's head or the default branch. */
  fetch(origin: Location, also: { pull?: number; defaultBranch: boolean }): Promise<Refs> {
    if (!this.#nextFetch) {
      const refspecs = new Set([`+refs/heads/*:${branchRef('*')}`]);
      const refs = this.exclusively(() => {
        this.#nextFetch = undefined;
        return this.#fetchNow(origin, [...refspecs]);
      });
      this.#nextFetch = { refspecs, refs };
    }
    const { refspecs, refs } = this.#nextFetch;
    // A pattern may match nothing, whereas a missing name would fail the fetch for everyone.
    if (also.pull !== undefined) refspecs.add(`+refs/pull/${also.pull}/head*:${pullRef(also.pull)}*`);
    if (also.defaultBranch) refspecs.add(`+HEAD:${DEFAULT_BRANCH_REF}`);
    return refs;
  }

  /** Git cannot change its settings or its list of worktrees from two commands at once. */
  exclusively<Result>(task: () => Promise<Result>): Promise<Result> {
    return folderLocks.run(this.path, task);
  }

  /** What a git command prints, or an error in git's words. */
  async read(...args: string[]): Promise<string> {
    return outputOfGit(await this.run(args)).trim();
  }

  run(args: string[], variables: Environment = { GIT_DIR: this.path }): Promise<ProgramResult> {
    // An agent can write hooks, and these commands run with the daemon's variables.
    return runGit(['-c', 'core.hooksPath=/dev/null', '-c', 'gc.autoDetach=false', ...args], {
      cwd: variables.GIT_WORK_TREE ?? dirname(this.path),
      env: { ...gitEnvironment(this.#context.env()), ...variables },
      timeoutMs: LONGEST_COMMAND_MS,
    });
  }

  async #fetchNow(origin: Location, refspecs: string[]): Promise<Refs> {
    const url = origin.folder ?? origin.shown;
    if (!existsSync(this.path)) await this.#create(url);
    const options = ['--quiet', '--prune', '--no-write-fetch-head', '--no-recurse-submodules'];
    const env = { ...gitEnvironment(this.#context.env(), origin), GIT_DIR: this.path };
    outputOfGit(await this.run(['fetch', ...options, '--', url, ...refspecs], env));
    const listing = await this.read('for-each-ref', '--format=%(refname) %(objectname)', 'refs/remotes');
    return new Map(listing.split('\n').map((line) => line.split(' ') as [string, string]));
  }

  /** It is set up under another name, so that a crash leaves either a whole copy or none. */
  async #create(url: string): Promise<void> {
    const draft = `${this.path}.new`;
    const git = (...args: string[]): Promise<ProgramResult> => this.run(args, { GIT_DIR: draft });
    await rm(draft, { recursive: true, force: true });
    await mkdir(draft, { recursive: true, mode: 0o700 });
    outputOfGit(await git('init', '--quiet', '--bare'));
    outputOfGit(await git('remote', 'add', '--', 'origin', url));
    // A plain `git push` then reaches the followed branch, even where the local one had to get another name.
    outputOfGit(await git('config', 'push.default', 'upstream'));
    const identity = { 'user.name': this.#context.name, 'user.email': 'orgloop@localhost' };
    for (const [key, value] of Object.entries(identity)) {
      if (!(await git('config', key)).ok) outputOfGit(await git('config', key, value));
    }
    await rename(draft, this.path);
  }
}
