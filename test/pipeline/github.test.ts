import { basename } from 'node:path';
import { sign } from '@octokit/webhooks-methods';
import { expect, test } from 'vitest';
import { commitAll } from '../plan/support';
import { createGithub } from '../support/github-actions';
import { createCompany, WEBHOOK_SECRET } from './company';

test('the GitHub pipeline takes examples/company from a pull request to both of its daemons', async () => {
  const { repository, prod, agents, urls, readTokens, applyTokens, serials, replacing } = await createCompany();
  await repository.ok('init', '--ci', 'github');
  const firstCommit = commitAll(repository);
  const github = createGithub(repository, {
    secrets: { ...urls, ...readTokens },
    environments: { orgloop: applyTokens },
  });

  const first = await github.push();
  expect(first, first.log).toMatchObject({ ok: true, jobs: ['apply'] });
  expect(first.log).toMatch(/13 passed.*in staging ==.*Revision 1 is live.*in prod ==.*Revision 1 is live/s);
  expect(first.artifacts['orgloop-plans'].map((file) => basename(file)).sort()).toEqual([
    'orgloop-prod.plan',
    'orgloop-staging.plan',
  ]);
  const review = JSON.stringify({
    action: 'submitted',
    repository: { full_name: 'acme/web' },
    review: { author_association: 'OWNER' },
  });
  await prod.post('github', review, {
    'x-github-event': 'pull_request_review',
    'x-hub-signature-256': await sign(WEBHOOK_SECRET, review),
  });
  await expect
    .poll(() => agents.requests.map(({ url, headers }) => `${url} ${headers.authorization}`))
    .toEqual(['/web Bearer agents-token-of-the-test']);

  // A fork breaks only staging: first so that it does not compile, then so that its tests fail.
  const fork = github.openPull({ owner: 'stranger' });
  const invalid = await fork.push(replacing('orgloop.yaml', 'budget: 5/1h', 'budget: 5/hour'));
  expect(invalid).toMatchObject({ ok: false, jobs: ['check-fork'] });
  expect(invalid.log).toMatch(/^::error file=.*only in staging/m);
  expect(fork.comments).toMatchObject([{ body: expect.stringMatching(/plan: failed.*only in staging/s) }]);
  const failing = await fork.push(replacing('orgloop.yaml', 'budget: 5/hour', 'budget: 1/1h'));
  expect(failing.ok).toBe(false);
  expect(failing.log).toMatch(/✗ team.web: two reviews are two wakes \(only in staging\)/);
  expect(fork.comments).toMatchObject([{ body: expect.not.stringContaining('On the daemon') }]);
  expect(JSON.stringify([invalid.variables, failing.variables])).not.toContain('olp_');

  // A good one fails on its risk until that is accepted, and its comment says what the daemons make of it.
  const good = github.openPull();
  const risky = await good.push(() => {
    replacing('modules/team/module.yaml', '[OWNER, MEMBER]', '[MEMBER]')();
    replacing('orgloop.yaml', 'budget: 50/1h', 'budget: 60/1h')();
    replacing('orgloop.yaml', '${AGENTS_URL}/on-call', '${PAGER_URL}')();
    replacing('orgloop.yaml', '/alerts-token', '/other-token')();
  });
  expect(risky).toMatchObject({ ok: false, jobs: ['check'] });
  const [{ body }] = good.comments;
  expect(body).toMatch(/daemon of `prod`.*Missing: `PAGER_URL` is not set.*Of 1 event over .*, 1 has another outcome/s);
  expect(JSON.stringify(risky.variables.at(-1))).not.toContain('olp_');
  expect(body).toContain('Not checked: the daemon reads `variables.ALERTS_TOKEN');
  const [risk] = /budget-raised-\w+/.exec(body);
  const accepted = await good.push(() => {
    replacing('orgloop.yaml', '${PAGER_URL}', '${AGENTS_URL}/on-call')();
    replacing('orgloop.yaml', '/other-token', '/alerts-token')();
    replacing('orgloop.yaml', /$/, `accept: [{ risk: ${risk}, reason: More teams }]\n`)();
  });
  expect(accepted.ok, accepted.log).toBe(true);
  expect(good.comments).toMatchObject([{ body: expect.stringContaining('No risks to review, and 1 accepted') }]);
  const merged = await good.merge();
  expect(merged.ok, merged.log).toBe(true);
  expect(await serials()).toEqual([2, 2]);
  const history = JSON.stringify(await prod.json('history'));
  expect(history).toContain('https://github.com/acme/org/pull/2');
  expect(history).not.toContain('-dirty');
  expect((await github.push(firstCommit)).log).not.toContain('Revision');
  expect((await github.schedule()).ok).toBe(true);

  // Prod is rolled back. That is drift, and the next merge does not undo it.
  await prod.ok('rollback', '--auto-approve');
  const drift = await github.schedule();
  expect(drift).toMatchObject({ ok: false, jobs: ['drift'], summary: expect.stringContaining('OrgLoop drift') });
  expect(drift.log.match(/The daemon of \w+ does not run/g)).toEqual(['The daemon of prod does not run']);
  const next = github.openPull();
  await next.push(replacing('modules/team/prompts/build.md', 'first failure', 'earliest failure'));
  expect(next.comments[0].body).toMatch(/daemon of `prod`.*rolled-back-.*an apply would also change/s);
  const refused = await next.merge();
  expect(refused).toMatchObject({ ok: false, log: expect.stringContaining('rolled-back-') });
  expect(await serials()).toEqual([3, 3]);
  expect((await prod.ok('inspect', 'route.team.web.reviews')).stdout).toContain('50/1h');

  // Merged in spite of its check, the change that breaks staging reaches neither daemon.
  expect(await fork.merge()).toMatchObject({ ok: false, log: expect.stringContaining('6 failed') });
  expect(await serials()).toEqual([3, 3]);
  expect(github.caches.size).toBe(1);
});
