// The questions that one poll asks of a repository.
import { CAUSE } from '../../graph/event';
import type { Commit } from './events';
import type { Repository } from './repository';

export interface Head {
  branch: string;
  sha: string;
  /** When its commit was made, in seconds. */
  time: number;
}

// No field or file name can hold a NUL, and no file name is empty: so an empty item is where a commit begins.
const FIELDS = [
  '%H',
  '%P',
  '%an',
  '%ae',
  '%aI',
  '%cn',
  '%ce',
  '%cI',
  `%(trailers:key=${CAUSE.trailer},valueonly)`,
  '%B',
];
// Spelled out, since the user's git config can change each of them.
const LOG = [
  ...['log', '--stdin', '--no-walk=unsorted', '-z', `--format=%x00${FIELDS.join('%x00')}`, '--encoding=UTF-8'],
  ...['--name-only', '--root', '--diff-merges=first-parent', '--no-renames', '--no-relative', '--no-color'],
  ...['--no-show-signature', '--ignore-submodules=none'],
];

export class History {
  readonly #read: (args: string[], lines?: string[]) => Promise<string>;

  constructor(repository: Repository, signal: AbortSignal) {
    this.#read = (args, lines = []) => repository.read(args, signal, lines.map((line) => `${line}\n`).join(''));
  }

  async heads(): Promise<Head[]> {
    const format = '--format=%(objectname) %(committerdate:unix) %(refname:lstrip=2)';
    return linesOf(await this.#read(['for-each-ref', format, 'refs/heads'])).map((line) => {
      const [sha = '', time, branch = ''] = line.split(' ');
      return { branch, sha, time: Number(time) };
    });
  }

  /** Those of `shas` that the repository still has. */
  async existing(shas: string[]): Promise<string[]> {
    const answers = await this.#read(['cat-file', '--batch-check=%(objectname)'], shas);
    return linesOf(answers).filter((line) => !line.endsWith(' missing'));
  }

  /** The commits that lead to `head` but to none of `known`, each after its parents. */
  async between(known: string[], head: string, notBefore?: number): Promise<string[]> {
    const limit = notBefore === undefined ? [] : [`--max-age=${notBefore}`];
    const range = [head, ...known.map((sha) => `^${sha}`)];
    return linesOf(await this.#read(['rev-list', '--reverse', '--topo-order', ...limit, '--stdin'], range));
  }

  async commits(shas: string[]): Promise<Commit[]> {
    if (shas.length === 0) return [];
    const items = (await this.#read(LOG, shas)).split('\0');
    let at = 0;
    const take = (): string => items[at++] ?? '';
    const person = () => ({ name: take(), email: take(), date: take() });
    return shas.map(() => {
      while (items[at] === '') at++;
      const sha = take();
      const parents = take();
      const author = person();
      const committer = person();
      const trailers = take();
      const message = take();
      const files: string[] = [];
      while (items[at]) files.push(files.length === 0 ? take().replace(/^\n/, '') : take());
      const wake = linesOf(trailers).at(-1);
      return {
        sha,
        parents: parents ? parents.split(' ') : [],
        author,
        committer,
        message: message.trimEnd(),
        files,
        wake,
      };
    });
  }
}

function linesOf(text: string): string[] {
  return text.split('\n').filter(Boolean);
}
