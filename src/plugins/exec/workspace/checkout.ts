// One workspace's files and commits.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { counted } from '../../../base/text';
import type { RunCommit } from '../../../graph/run';
import { outputOfGit } from '../../../sdk/process/git-remote';
import type { ProgramResult } from '../../../sdk/process/run';
import type { Copy } from './copy';
import { removeRecord, type WorkspaceRecord, writeRecord } from './records';

const MOST_COMMITS_REPORTED = 100;

export class Checkout {
  readonly record: WorkspaceRecord;
  readonly #copy: Copy;
  /** Names the worktree, and whatever else in the copy is this workspace's alone. */
  readonly #id: string;

  constructor(record: WorkspaceRecord, copy: Copy) {
    this.record = record;
    this.#copy = copy;
    this.#id = basename(record.path);
  }

  get exists(): boolean {
    return existsSync(this.record.path) && existsSync(this.#gitDir);
  }

  get #gitDir(): string {
    return join(this.#copy.path, 'worktrees', this.#id);
  }

  get #forkRemote(): string {
    return `fork-${this.#id}`;
  }

  /** Makes the worktree, still without files. One that was deleted by hand gets its branch back, with the commits. */
  async create(): Promise<void> {
    const { record } = this;
    const copy = this.#copy;
    await copy.exclusively(async () => {
      const taken = (await copy.read('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads')).split('\n');
      const hasBranch = record.localBranch !== '' && taken.includes(record.localBranch);
      if (!hasBranch) record.localBranch = this.#freeBranchName(taken);
      await writeRecord(record);
      if (!hasBranch) await copy.read('branch', '--no-track', '--', record.localBranch, record.followed);
      await this.#setUpstream();
      await rm(this.#gitDir, { recursive: true, force: true });
      await copy.read('worktree', 'add', '--quiet', '--no-checkout', '--', record.path, record.localBranch);
    });
  }

  /** A run that was killed in the middle of a git command leaves this lock, which would fail every later one. */
  async unlock(): Promise<void> {
    await rm(join(this.#gitDir, 'index.lock'), { force: true });
  }

  async fill(): Promise<void> {
    await this.#read('reset', '--quiet', '--hard');
  }

  /** A branch can be in only one worktree. A fork's never keeps its name, under which it could be pushed to `origin`. */
  #freeBranchName(taken: string[]): string {
    const { branch, isFork, pull } = this.record.target;
    const wanted = isFork ? `pr-${pull}` : branch || `orgloop-${this.#id}`;
    const clashes = (name: string): boolean => `${name}/`.startsWith(`${wanted}/`) || wanted.startsWith(`${name}/`);
    return taken.some(clashes) ? `orgloop-${this.#id}` : wanted;
  }

  /** Says where `git push` and `git pull` go. */
  async #setUpstream(): Promise<void> {
    const { localBranch, target } = this.record;
    let remote = 'origin';
    let ref = target.isFork ? `refs/pull/${target.pull}/head` : `refs/heads/${target.branch || localBranch}`;
    if (target.forkUrl) {
      remote = this.#forkRemote;
      ref = `refs/heads/${target.branch}`;
      await this.#copy.read('config', `remote.${remote}.url`, target.forkUrl);
      await this.#copy.read('config', `remote.${remote}.fetch`, `+${ref}:refs/remotes/${remote}/head`);
    }
    await this.#copy.read('config', `branch.${localBranch}.remote`, remote);
    await this.#copy.read('config', `branch.${localBranch}.merge`, ref);
  }

  /** Takes in the remote branch's commits up to `tip`. False, with nothing changed, if the agent's work is in the way. */
  async follow(tip: string): Promise<boolean> {
    const { followed, localBranch } = this.record;
    if (tip === followed) return true;
    // The agent may have switched branches, or stopped in the middle of a rebase of its own.
    if ((await this.#run('symbolic-ref', 'HEAD')).stdout.trim() !== `refs/heads/${localBranch}`) return false;
    const ownCommits = Number(await this.#read('rev-list', '--count', 'HEAD', '--not', tip, followed));
    if (ownCommits === 0) {
      if (!(await this.#run('reset', '--quiet', '--keep', tip)).ok) return false;
    } else if (!(await this.#holds(tip))) {
      const rebase = await this.#run('rebase', '--no-autostash', '--rebase-merges', '--onto', tip, followed);
      if (!rebase.ok) await this.#run('rebase', '--abort');
      if (!rebase.ok) return false;
    }
    this.record.followed = tip;
    return true;
  }

  /** What the agent has pushed or pulled is no longer its own work, even if the remote branch is later deleted. */
  async noteUpstream(): Promise<void> {
    const { localBranch, followed } = this.record;
    const upstream = (await this.#run('rev-parse', '--verify', '--quiet', `${localBranch}@{upstream}`)).stdout.trim();
    if (!upstream || upstream === followed || !(await this.#holds(upstream))) return;
    if (!(await this.#holds(upstream, followed))) this.record.followed = upstream;
  }

  async head(): Promise<string> {
    return this.#read('rev-parse', 'HEAD');
  }

  /** The commits that the checkout has gained since it was at one of `known`, oldest first. */
  async commitsSince(known: string[]): Promise<RunCommit[]> {
    const options = ['--first-parent', '--reverse', `--max-count=${MOST_COMMITS_REPORTED}`, '--format=%H %s'];
    const log = await this.#read('log', '--no-show-signature', ...options, 'HEAD', '--not', ...known);
    return [...log.matchAll(/^(\w+) ?(.*)$/gm)].map(([, sha = '', subject = '']) => ({ sha, subject }));
  }

  /** In words, what would be lost with this workspace. Undefined if nothing would. */
  async unpushedWork(): Promise<string | undefined> {
    const { localBranch, followed, isReady, path } = this.record;
    // Git's own files are gone, so there is no telling what in the folder is new.
    if (!this.exists && existsSync(path)) return 'files that git no longer knows';
    if (!existsSync(this.#copy.path)) return undefined;
    const tips = [
      `refs/heads/${localBranch}`,
      ...(this.exists ? [await this.head(), ...(await this.#sideTips())] : []),
    ];
    const count = await this.#copy.read(
      'rev-list',
      '--count',
      '--ignore-missing',
      ...tips,
      '--not',
      '--remotes',
      followed,
    );
    const statusOptions = ['--porcelain', '--untracked-files=normal'];
    const status = this.exists && isReady ? await this.#read('--no-optional-locks', 'status', ...statusOptions) : '';
    const stashes = await this.#stashCount();
    const parts = [];
    if (count !== '0') parts.push(counted(Number(count), 'unpushed commit'));
    if (status !== '') parts.push(counted(status.split('\n').length, 'changed file'));
    if (stashes > 0) parts.push(counted(stashes, 'stash', 'stashes'));
    return parts.join(' and ') || undefined;
  }

  /** The newest commits of the other branches that the agent worked on here. All worktrees share their branches. */
  async #sideTips(): Promise<string[]> {
    const visited = new Set((await this.#read('rev-list', '--walk-reflogs', 'HEAD', '--')).split('\n'));
    const unlessCheckedOut = '--format=%(if)%(worktreepath)%(then)%(else)%(objectname)%(end)';
    const tips = await this.#copy.read('for-each-ref', unlessCheckedOut, 'refs/heads');
    return tips.split('\n').filter((tip) => tip !== '' && visited.has(tip));
  }

  /** All worktrees share one stash too, in which git names each entry after the branch that it was made on. */
  async #stashCount(): Promise<number> {
    const { stdout } = await this.#copy.run(['log', '--walk-reflogs', '--format=%gs', 'refs/stash', '--']);
    const branches = stdout.match(/(?<=^(?:WIP on|On) )[^:]+/gm) ?? [];
    return branches.filter((branch) => branch === this.record.localBranch).length;
  }

  async remove(): Promise<void> {
    const { path, localBranch, target } = this.record;
    const copy = this.#copy;
    // After a crash part of the way, the missing files must not pass for the agent's changes.
    await writeRecord({ ...this.record, isReady: false });
    await rm(path, { recursive: true, force: true });
    await copy.exclusively(async () => {
      await rm(this.#gitDir, { recursive: true, force: true });
      await copy.run(['branch', '--delete', '--force', '--', localBranch]);
      if (target.forkUrl) await copy.run(['remote', 'remove', this.#forkRemote]);
    });
    await removeRecord(this.record);
  }

  async #holds(commit: string, tip = 'HEAD'): Promise<boolean> {
    return (await this.#run('merge-base', '--is-ancestor', commit, tip)).ok;
  }

  async #read(...args: string[]): Promise<string> {
    return outputOfGit(await this.#run(...args)).trim();
  }

  /** Every folder is named, so that nothing the agent has written can point git at another repository. */
  #run(...args: string[]): Promise<ProgramResult> {
    const folders = { GIT_DIR: this.#gitDir, GIT_COMMON_DIR: this.#copy.path, GIT_WORK_TREE: this.record.path };
    return this.#copy.run(args, folders);
  }
}
