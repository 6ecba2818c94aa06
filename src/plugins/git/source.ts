import picomatch from 'picomatch';
import { messageOf } from '../../base/errors';
import type { GitConfig } from '../../generated/source-git';
import type { Emission } from '../../graph/event';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { probeProgram } from '../../sdk/process/outside-tool';
import type { PollResult, Source } from '../../sdk/source';
import { type BranchKind, branchEvent, commitEvent, type Move } from './events';
import { type Head, History } from './history';
import { Repository } from './repository';

interface Cursor {
  /** Of every branch, watched or not, so that to start watching one replays nothing. */
  heads: Head[];
  /** While moves are being reported, a page at a time: the heads that they lead to, and what is left. */
  round?: { heads: Head[]; moves: PagedMove[] };
}

type PagedMove = Move & { /** The last commit that has been dealt with. */ reached?: string };

const PAGE = 200;

class GitSource implements Source {
  readonly #context: PluginContext;
  readonly #repository: Repository;
  readonly #isWatched: (branch: string) => boolean;
  readonly #isWanted: ((file: string) => boolean) | undefined;

  constructor(config: GitConfig, context: PluginContext) {
    this.#context = context;
    this.#repository = new Repository(config, context);
    this.#isWatched = matcher(config.branches);
    this.#isWanted = config.paths && matcher(config.paths.flatMap((path) => [path, path.replace(/\/*$/, '/**')]));
  }

  async poll(saved: unknown, signal: AbortSignal): Promise<PollResult> {
    const repository = this.#repository;
    const history = new History(repository, signal);
    const cursor = saved as Cursor | undefined;
    if (!cursor?.round || !repository.isPresent) await repository.fetch(signal);
    const { heads, moves } = cursor?.round ?? this.#compare(cursor?.heads, await history.heads());
    const [move, ...later] = moves;
    if (!cursor || !move) return { events: [], cursor: { heads } };

    const now = this.#context.clock.now();
    if (move.after && (await history.existing([move.after])).length === 0) {
      // The branch was rewritten and git has deleted this commit, so the round starts again. Delivery ids keep it from
      // repeating a commit.
      return { events: [], cursor: { heads: cursor.heads }, nextAt: now };
    }
    const { events, reached } = await this.#page(move, cursor.heads, history);
    const left = reached ? [{ ...move, reached }, ...later] : later;
    if (left.length === 0) return { events, cursor: { heads } };
    return { events, cursor: { heads: cursor.heads, round: { heads, moves: left } }, nextAt: now };
  }

  async probe({ signal, offline }: { signal: AbortSignal; offline: boolean }): Promise<Finding[]> {
    const { shown, folder } = this.#repository.location;
    const program = probeProgram('git', this.#context.env(), this.#context.projectDir);
    if (program.status !== 'ok' || (offline && folder === undefined)) return [program];
    try {
      await this.#repository.look(signal);
      return [program, { category: 'service', status: 'ok', detail: `${shown} can be read` }];
    } catch (error) {
      const detail = `${shown} cannot be read: ${messageOf(error)}`;
      return [program, { category: 'service', status: 'error', detail, fix: 'Correct "repo", or its credentials.' }];
    }
  }

  #compare(old: Head[] | undefined, heads: Head[]): NonNullable<Cursor['round']> {
    const byBranch = (list: Head[]) => new Map(list.map(({ branch, sha }) => [branch, sha]));
    const before = byBranch(old ?? heads);
    const after = byBranch(heads);
    const moves = [...new Set([...after.keys(), ...before.keys()])]
      .filter((branch) => before.get(branch) !== after.get(branch) && this.#isWatched(branch))
      .map((branch) => ({ branch, before: before.get(branch), after: after.get(branch) }));
    return { heads, moves };
  }

  /** The next events of one move, and how far that got if there are more. */
  async #page(move: PagedMove, old: Head[], history: History): Promise<{ events: Emission[]; reached?: string }> {
    const { shown } = this.#repository.location;
    const isWanted = this.#isWanted;
    const { kind, landed } = await examine(move, old, history);
    const start = landed.indexOf(move.reached ?? '') + 1;
    const page = landed.slice(start, start + PAGE);
    const events = (await history.commits(page))
      .filter(({ files }) => !isWanted || files.some(isWanted))
      .map((commit) => commitEvent(shown, move.branch, commit));
    if (kind && !move.reached && !isWanted) {
      // The branch's event names the wake that made its head, or every branch that an agent pushes would wake it again.
      const [head] = await history.commits(landed.slice(-1));
      events.unshift(branchEvent(shown, kind, move, head?.wake));
    }
    return { events, reached: start + PAGE < landed.length ? page.at(-1) : undefined };
  }
}

/** What happened to a branch, and the commits that are new to it. */
async function examine(
  { branch, before, after }: Move,
  old: Head[],
  history: History,
): Promise<{ kind?: BranchKind; landed: string[] }> {
  if (!after) return { kind: 'branch.deleted', landed: [] };
  // A new branch brings only the commits that no branch had.
  const bases = before ? old.filter((head) => head.branch === branch) : old;
  const known = await history.existing(bases.map(({ sha }) => sha));
  // If git has deleted an old head, its date bounds the search. Otherwise the whole history would look new.
  const present = new Set(known);
  const lost = bases.filter(({ sha }) => !present.has(sha)).map(({ time }) => time);
  const notBefore = lost.length > 0 ? lost.reduce((a, b) => Math.min(a, b)) : undefined;
  const landed = await history.between(known, after, notBefore);
  if (!before) return { kind: 'branch.created', landed };
  const isRewritten = lost.length > 0 || (await history.between([after], before)).length > 0;
  return { kind: isRewritten ? 'branch.force_pushed' : undefined, landed };
}

/** Matches what some glob does and no `!glob` does, in whatever order they come. */
function matcher(globs: string[]): (name: string) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith('!'));
  const ignore = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const matches = picomatch(wanted.length > 0 ? wanted : '**', { dot: true, ignore });
  return (name) => matches(name);
}

export function createSource(config: GitConfig, context: PluginContext): Source {
  return new GitSource(config, context);
}
