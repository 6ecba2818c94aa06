// Real agents that a daemon wakes.
import { expect, test } from 'vitest';
import { signedDelivery } from '../fakes/github-repository';
import { findings } from '../support/doctor';
import { createOrigin } from '../support/origin';
import { BIN } from '../support/project';
import { createAgentProject } from './support/agents';
import { startModel } from './support/model';
import { reviewComment } from './support/pull-requests';

const engineer = (config) => ({ id: 'engineer', connector: 'exec', config: { preset: 'claude', ...config } });
const work = { name: 'work', when: { source: 'in' }, then: { actor: 'engineer' } };

test('comments on three pull requests at once are each worked on in their branch, and a follow-up continues', async () => {
  const origin = createOrigin();
  origin.commit('cart', { 'cart.js': '' }, 'main');
  origin.commit('search', { 'search.js': '' }, 'main');
  const fork = origin.pullFromFork(3, 'bob/shop', 'main', { 'docs.md': '' });
  // No run gets its first answer until all three have asked.
  const together = async () => {
    await expect.poll(() => model.questions.length).toBeGreaterThanOrEqual(3);
    return { run: 'git commit -q --allow-empty -m "Fix $ORGLOOP_KEY" && git push -q' };
  };
  const model = await startModel({ FIX: [together] });
  const project = await createAgentProject(
    model,
    {
      sources: [{ id: 'github', connector: 'github-webhook', config: { secret: 'made-up-secret' } }],
      actors: [engineer({ access: 'write', workspace: { repo: origin.path, branch: '{{payload.head_ref}}' } })],
      routes: [{ ...work, when: { source: 'github' }, wake: { key: '{{payload.pr_number}}' } }],
    },
    { watch: 'system' },
  );
  expect((await project.apply()).stdout).toContain('ANTHROPIC_*');
  async function comment(fields) {
    const { text, headers } = await signedDelivery(reviewComment(fields), 'made-up-secret');
    await project.post('github', text, headers);
  }

  await comment({ number: 1, branch: 'cart', text: 'FIX the cart' });
  await comment({ number: 2, branch: 'search', text: 'FIX the search' });
  await comment({ number: 3, branch: 'main', fork: 'bob/shop', text: 'FIX the docs' });
  await expect.poll(project.stops).toHaveLength(3);
  expect([origin.log('cart'), origin.log('search'), origin.log('main', fork), origin.log('main')]).toEqual([
    ['Fix 1', 'cart.js', 'README'],
    ['Fix 2', 'search.js', 'README'],
    ['Fix 3', 'docs.md', 'README'],
    ['README'],
  ]);

  await comment({ number: 2, branch: 'search', text: 'Thanks' });
  await expect.poll(project.stops).toHaveLength(4);
  expect(project.stops()[3].payload).toMatchObject({ key: '2', resumed: true, cost_usd: 0.006 });
  expect(model.questions.at(-1).earlier).toEqual([expect.stringContaining('FIX the search')]);
});

test('an outage opens the breaker, is named by doctor, and loses nothing', async () => {
  const model = await startModel();
  model.outage = 'billing';
  const project = await createAgentProject(model, { actors: [engineer()], routes: [work] }, { watch: 'system' });
  await project.apply();
  for (let n = 0; n < 10; n++) await project.post('in', { n });
  await expect
    .poll(async () => (await findings(project))['actor.engineer'])
    .toMatch(/circuit breaker is open.*Credit balance is too low.*no credit left/s);
  expect(project.stops()).toEqual([]);

  model.outage = undefined;
  await expect.poll(project.stops).toHaveLength(10);
  expect(new Set(project.stops().map(({ provenance }) => provenance.platform_event))).toEqual(
    new Set(['session.completed']),
  );
});

test('doctor finds a missing login, and the waiting wake runs once the key is in .env', async () => {
  const model = await startModel();
  const project = await createAgentProject(model, { actors: [engineer()], routes: [work] }, { watch: 'system' });
  const withKey = project.read('.env');
  await project.apply({ '.env': withKey.replace(/^ANTHROPIC_API_KEY=.*\n/, '') });
  expect((await findings(project))['actor.engineer']).toContain('error: claude is not logged in');
  await project.post('in', {});
  await expect.poll(async () => (await findings(project))['actor.engineer']).toContain('could not use its model');

  project.write({ '.env': withKey });
  await project.ok('env', 'reload');
  await expect.poll(project.stops).toMatchObject([{ payload: { summary: 'Done.' } }]);
  expect((await findings(project))['actor.engineer']).toBeUndefined();
});

test('a run whose writes were denied is a dead letter, which works once it has access, but never as an operator', async () => {
  const pause = { run: `"${process.execPath}" "${BIN}" pause route.work; "${process.execPath}" "${BIN}" queue list` };
  const model = await startModel({ FIX: [{ write: 'fix.txt', text: 'fixed' }, pause] });
  const project = await createAgentProject(model, { actors: [engineer()], routes: [work] });
  await project.apply();
  await project.post('in', { word: 'FIX' });
  await expect
    .poll(() => project.json('queue', 'list'))
    .toMatchObject([{ state: 'dead', reason_code: 'permission_denied' }]);
  expect((await findings(project))['actor.engineer']).toMatch(/denied: Write, Bash.*raise its access/s);

  const manifest = project.read('orgloop.yaml').replace('preset: claude', 'preset: claude\n      access: write');
  await project.apply({ 'orgloop.yaml': manifest });
  await project.ok('queue', 'retry', '--route', 'work');
  await expect.poll(() => project.json('queue', 'list')).toEqual([]);
  expect(model.questions.at(-1).results[1]).toMatch(/"orgloop pause" is for operators.*wak_/s);
});
