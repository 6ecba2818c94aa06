import { type GitConfig, schema } from '../../generated/source-git';
import { hasReference } from '../../graph/variables';
import { checkToken } from '../../sdk/http/token';
import { defineSource } from '../../sdk/source';
import { BRANCH_KINDS, branchEvent, commitEvent } from './events';

export const git = defineSource<GitConfig>({
  name: 'git',
  schema,
  types: ['resource.changed'],
  intake: () => ({ poll: 'interval' }),
  cursorKeys: ['repo'],
  kinds: ({ paths }) => ['commit', 'merge', ...(paths ? [] : BRANCH_KINDS)],
  variables: {
    repo: { description: 'The folder or URL of the repository' },
    token: { description: "An access token that may read the repository's contents" },
  },
  check(config) {
    const hasToken = config.token !== undefined || config.token_command !== undefined;
    if (hasToken && !hasReference(config.repo) && !/^https?:\/\//i.test(config.repo)) {
      return [{ path: ['repo'], message: 'A token can only be sent to an http:// or https:// URL' }];
    }
    return checkToken(config, 'token', { required: false });
  },
  async samples() {
    const repo = 'https://example.com/acme/shop.git';
    const first = 'a1'.repeat(20);
    const second = 'b2'.repeat(20);
    const person = { name: 'dev', email: 'dev@example.com', date: '2030-01-07T09:00:00+00:00' };
    const commit = { author: person, committer: person, message: 'Round totals once', files: ['src/cart.ts'] };
    return [
      commitEvent(repo, 'main', { ...commit, sha: 'c3'.repeat(20), parents: [first] }),
      commitEvent(repo, 'main', {
        ...commit,
        sha: 'd4'.repeat(20),
        parents: [first, second],
        message: 'Merge rounding',
      }),
      branchEvent(repo, 'branch.created', { branch: 'rounding', after: first }),
      branchEvent(repo, 'branch.force_pushed', { branch: 'rounding', before: first, after: second }),
      branchEvent(repo, 'branch.deleted', { branch: 'rounding', before: second }),
    ];
  },
  shapes: async (config) => (await import('./shapes')).shapesOf(config),
  load: () => import('./source').then((module) => module.createSource),
});
