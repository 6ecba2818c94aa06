// Gives each key a checkout of its own, and keeps it between that key's wakes.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { digest } from '../../../base/digest';
import { messageOf } from '../../../base/errors';
import { oneLine } from '../../../base/text';
import type { ExecConfig } from '../../../generated/actor-exec';
import type { Wake } from '../../../sdk/actor';
import type { Finding, PluginContext } from '../../../sdk/plugin';
import { runGit } from '../../../sdk/process/git';
import { gitEnvironment, type Location, locate, outputOfGit } from '../../../sdk/process/git-remote';
import { Checkout } from './checkout';
import { branchRef, Copy, DEFAULT_BRANCH_REF, pullRef, type Refs } from './copy';
import { folderLocks } from './locks';
import { folderOfActor, readRecord, type WorkspaceRecord, writeRecord } from './records';
import { type Target, targetOf, WorkspaceRefusal } from './target';

type WorkspaceConfig = NonNullable<ExecConfig['workspace']>;

export interface Workspace {
  checkout: Checkout;
  /** The remote branch's newest commit, if it could not be combined with the agent's work. */
  behind?: string;
}

export interface WorkspaceUser<Result> {
  signal: AbortSignal;
  /** Prepares a new checkout, or throws. */
  setUp(path: string): Promise<void>;
  work(workspace: Workspace): Promise<Result>;
}

export class Workspaces {
  readonly #config: WorkspaceConfig;
  readonly #context: PluginContext;
  readonly #origin: Location;
  readonly #folder: string;
  readonly #copy: Copy;

  constructor(config: WorkspaceConfig, context: PluginContext) {
    this.#config = config;
    this.#context = context;
    this.#origin = locate(config.repo, context);
    this.#folder = folderOfActor(context);
    this.#copy = new Copy(join(this.#folder, `${digest(this.#url).slice(0, 12)}.git`), context);
  }

  get #url(): string {
    return this.#origin.folder ?? this.#origin.shown;
  }

  /** Has `user` work in the wake's workspace. Undefined, with nothing done, while another run is in it. */
  async use<Result>(wake: Wake, user: WorkspaceUser<Result>): Promise<Result | undefined> {
    const target = targetOf(wake, this.#config.branch, this.#url);
    const key = wake.key || (target.isFork ? `pull/${target.pull}` : target.branch);
    const path = join(this.#folder, digest(`${this.#url}\n${key}`).slice(0, 12));
    if (folderLocks.isBusy(path)) return undefined;
    return folderLocks.run(path, async () => user.work(await this.#prepare(path, key, target, user)));
  }

  async probe(signal: AbortSignal, offline: boolean): Promise<Finding[]> {
    const { shown, folder } = this.#origin;
    if (offline && folder === undefined) return [];
    const options = { cwd: this.#context.projectDir, env: gitEnvironment(this.#context.env(), this.#origin), signal };
    try {
      outputOfGit(await runGit(['ls-remote', '--', this.#url, 'HEAD'], options));
      return [{ category: 'service', status: 'ok', detail: `${shown} can be fetched` }];
    } catch (error) {
      const fix = "Correct workspace.repo, or give the daemon's user the credentials that git needs for it.";
      return [{ category: 'service', status: 'error', detail: `${shown}: ${messageOf(error)}`, fix }];
    }
  }

  async #prepare(path: string, key: string, asked: Target, user: WorkspaceUser<unknown>): Promise<Workspace> {
    const earlier = readRecord(path);
    const kept = await this.#keepOrRemove(earlier, asked);
    const target = kept?.target ?? asked;
    const tip = await this.#fetchTip(target, basename(path), user.signal);
    const followed = kept && existsSync(path) ? kept.followed : await this.#startingPoint(kept, tip, target);
    const record: WorkspaceRecord = {
      localBranch: '',
      isReady: false,
      session: earlier?.session,
      ...kept,
      path,
      copy: this.#copy.path,
      actor: this.#context.name,
      key,
      target,
      followed,
      usedAt: this.#context.clock.now(),
      isOverdue: false,
    };

    const checkout = new Checkout(record, this.#copy);
    if (!checkout.exists) {
      if (existsSync(path)) throw new WorkspaceRefusal(`Git no longer knows the workspace ${path}. Move it away`);
      record.isReady = false;
      await checkout.create();
    }
    await checkout.unlock();
    if (!record.isReady) await checkout.fill();
    const isCurrent = tip === undefined || (await checkout.follow(tip));
    if (!record.isReady) {
      await writeRecord(record);
      await user.setUp(path);
      record.isReady = true;
    }
    await writeRecord(record);
    return { checkout, behind: isCurrent ? undefined : tip };
  }

  /** The record, if its checkout serves `asked`. One of another branch is removed, unless that would lose work. */
  async #keepOrRemove(record: WorkspaceRecord | undefined, asked: Target): Promise<WorkspaceRecord | undefined> {
    const isSamePull = asked.pull !== undefined && asked.pull === record?.target.pull;
    // An event that names no branch goes to whichever its key is on, unless it is about another pull request.
    const leavesItOpen = asked.branch === '' && (asked.pull === undefined || isSamePull);
    if (record && (leavesItOpen || isSameBranch(asked, record.target))) return record;
    await this.#checkBranch(asked);
    if (!record) return undefined;
    const checkout = new Checkout(record, this.#copy);
    const work = await checkout.unpushedWork();
    if (work && isSamePull) return record;
    if (work) throw new WorkspaceRefusal(`Its key's workspace, ${record.path}, is on another branch and has ${work}`);
    await checkout.remove();
    return undefined;
  }

  async #checkBranch({ branch, pull }: Target): Promise<void> {
    if (branch === '') {
      if (this.#config.branch === undefined || pull !== undefined) return;
      throw new WorkspaceRefusal(`The event has nothing to fill in the branch ${this.#config.branch}`);
    }
    const options = { cwd: this.#context.projectDir, env: gitEnvironment(this.#context.env()) };
    // Git accepts these as refs, but elsewhere takes them for an option, the current commit or another ref.
    const isPlain = branch.length <= 200 && !/^(-|(HEAD|@)$|refs\/)/.test(branch);
    if (isPlain && (await runGit(['check-ref-format', `refs/heads/${branch}`], options)).ok) return;
    throw new WorkspaceRefusal(`"${oneLine(branch, 80)}" is not a branch name`);
  }

  /** The newest commit of what the workspace follows, as of now. Undefined if the repository has no such branch. */
  async #fetchTip({ branch, pull, isFork }: Target, id: string, signal: AbortSignal): Promise<string | undefined> {
    const { base, branch: written } = this.#config;
    const defaultBranch = written === undefined && base === undefined;
    const refs = await unlessAborted(this.#copy.fetch(this.#origin, { pull, defaultBranch }), signal);
    const candidates = [
      // A fork's branch may have the same name as one of the repository's own.
      !isFork && branchRef(branch || `orgloop-${id}`),
      pull !== undefined && pullRef(pull),
      pull === undefined && (defaultBranch ? DEFAULT_BRANCH_REF : base && branchRef(base)),
    ];
    return candidates.map((ref) => ref && refs.get(ref)).find(Boolean) || undefined;
  }

  /** A workspace that was deleted by hand goes on from where it was, unless the copy went with it. */
  async #startingPoint(kept: WorkspaceRecord | undefined, tip: string | undefined, target: Target): Promise<string> {
    if (kept && (await this.#copy.run(['cat-file', '-e', kept.followed])).ok) return kept.followed;
    if (tip) return tip;
    const { shown } = this.#origin;
    if (target.pull !== undefined) throw new WorkspaceRefusal(`${shown} has no pull request ${target.pull}`);
    const { base } = this.#config;
    const advice = base === undefined ? '. To start it from another, set workspace.base' : '';
    throw new WorkspaceRefusal(`${shown} has no branch "${base ?? target.branch}"${advice}`);
  }
}

function isSameBranch(a: Target, b: Target): boolean {
  return a.branch === b.branch && a.isFork === b.isFork && (!a.isFork || a.pull === b.pull);
}

/** Stops waiting for a fetch that other wakes may still need. */
async function unlessAborted(fetch: Promise<Refs>, signal: AbortSignal): Promise<Refs> {
  await Promise.race([fetch, signal.aborted || once(signal, 'abort')]);
  if (signal.aborted) throw new Error('The repository was still being fetched');
  return fetch;
}
