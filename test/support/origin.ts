import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDir, writeFiles } from './project';

export function git(cwd, ...args) {
  const identity = ['-c', 'user.name=Alice', '-c', 'user.email=alice@example.com'];
  const env = { PATH: process.env.PATH };
  return execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** The repository `acme/shop` as a code host keeps it, with one commit on `main`, and a person who pushes to it. */
export function createOrigin() {
  const root = scratchDir();
  const work = join(root, 'work');
  const pathOf = (name) => join(root, `${name}.git`);
  const create = (name) => git(root, 'init', '--quiet', '--bare', '--initial-branch=main', pathOf(name));
  const path = pathOf('acme/shop');
  mkdirSync(work);
  git(work, 'init', '--quiet');
  create('acme/shop');

  const origin = {
    path,
    /** Commits `files` on top of `from`, and pushes that to `ref`. The files' names are the commit's subject. */
    commit(ref, files, from = ref) {
      if (from) git(work, 'fetch', '--quiet', path, from);
      if (from) git(work, 'checkout', '--quiet', '--detach', 'FETCH_HEAD');
      writeFiles(work, files);
      git(work, 'add', '--all');
      git(work, 'commit', '--quiet', '--message', Object.keys(files).join(' '));
      git(work, 'push', '--quiet', '--force', path, `HEAD:${ref.startsWith('refs/') ? ref : `refs/heads/${ref}`}`);
    },
    /** Opens a pull request from `branch` of a new fork, and gives the fork's path. */
    pullFromFork(number, fork, branch, files) {
      origin.commit(`refs/pull/${number}/head`, files, 'main');
      create(fork);
      git(work, 'push', '--quiet', pathOf(fork), `HEAD:refs/heads/${branch}`);
      return pathOf(fork);
    },
    /** The subjects of a branch's commits, newest first. */
    log: (ref, repo = path) => git(repo, 'log', '--format=%s', ref).split('\n'),
  };
  origin.commit('main', { README: 'A shop.\n' }, null);
  return origin;
}
