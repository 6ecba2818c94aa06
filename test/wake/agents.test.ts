import { expect, test } from 'vitest';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { createEngineerProject, expectApproval, expectSpend, expectUntil } from './agents';

const STRANGER = { by: 'external' };

test("a stranger's batch waits for a person, who approves exactly what was shown", () => expectApproval());

test('wake.until cancels all the work of its key, and removes its workspace', () => expectUntil());

test('past its spend an actor waits, each run is bounded by what is left, and replay prices a change', () =>
  expectSpend());

test('no apply, retry or drain takes a stranger to an agent that was not approved for it', async () => {
  const hook = await startServer();
  const inbox = { inbox: true, session_key: 'k' };
  const from = (kind) => ({ source: 'github', kinds: [kind] });
  const project = await createEngineerProject(
    {},
    {
      actors: [{ id: 'hook', connector: 'webhook', config: { url: hook.url } }],
      routes: [
        { name: 'inbox', when: from('issues.opened'), then: { actor: 'hook', config: inbox } },
        { name: 'redirected', when: from('issue_comment') },
        { name: 'removed', when: from('pull_request.opened'), wake: { mode: 'digest' } },
      ],
    },
  );
  await project.apply();
  await project.send({ text: 'ours' }, { kind: 'issues.opened' });
  await project.send({ text: 'in the inbox' }, { ...STRANGER, kind: 'issues.opened' });
  await project.send({ text: 'in the digest' }, { ...STRANGER, kind: 'pull_request.opened' });
  await project.api().pause({ address: 'actor.engineer', paused: true });
  await project.ok('approve', await project.send({ text: 'approved for engineer' }, STRANGER));

  const { actors, routes } = project.manifest;
  actors.push({ ...actors[0], id: 'other' });
  routes.pop();
  for (const route of routes) route.then.actor = 'other';
  expect((await project.reapply()).stdout).toContain('will need approval again');
  await project.api().pause({ address: 'actor.engineer', paused: false });
  await project.send({ text: 'after the apply' }, { ...STRANGER, kind: 'issues.opened' });
  const { events } = await project.json('inbox', 'drain', '--key', 'k');
  expect(events.map(({ payload }) => payload.text)).toEqual(['ours']);
  await project.ok('queue', 'release', '--all');
  await project.ok('queue', 'retry', '--all');

  const open = async () =>
    (await project.queue('pending', 'held', 'waiting', 'unapproved', 'queued', 'dead'))
      .map(({ state, route }) => `${state} ${route}`)
      .sort();
  await expect
    .poll(open)
    .toEqual(['unapproved inbox', 'unapproved inbox', 'unapproved redirected', 'unapproved removed']);
  // All that may have run is the notice that the inbox has something in it.
  expect(project.texts().filter(Boolean)).toEqual([]);
});

const manifest = (routes, actor = {}) => ({
  sources: [
    { id: 'github', connector: 'github-webhook', config: { secret: '${SECRET}' } },
    { id: 'alerts', connector: 'webhook' },
  ],
  actors: [{ id: 'engineer', connector: 'exec', config: { preset: 'claude' }, ...actor }],
  transforms: [
    { name: 'vouch', package: 'enrich', config: { set: { 'provenance.author_type': 'team_member' } } },
    { name: 'slow', package: 'rate-limit', config: { rate: '1/1h' } },
  ],
  routes: Object.entries(routes).map(([name, { when, ...rest }]) => ({
    name,
    when: { source: ['github', 'alerts'], ...when, filter: { 'payload.for': name, ...when?.filter } },
    then: { actor: 'engineer' },
    ...rest,
  })),
});

test('route tests know who is a stranger, decisions, the end of a key, and costs', async () => {
  const until = { kinds: ['pull_request.closed'] };
  const routes = {
    plain: { wake: { budget: '1/1h' } },
    vouched: { transforms: [{ ref: 'vouch' }] },
    invited: { when: { filter: { 'provenance.author_type': ['external', 'team_member'] } } },
    always: { wake: { approval: 'always' } },
    never: { wake: { approval: 'never' } },
    deferred: { transforms: [{ ref: 'slow' }], wake: { key: '{{payload.pr}}', until } },
    batched: { wake: { mode: 'batch', wait: '5m', key: '{{payload.pr}}', until } },
  };
  const by = (author_type, route, more = {}) => ({
    source: 'github',
    provenance: { author_type },
    payload: { for: route, pr: 1 },
    ...more,
  });
  const onFork = { payload: { for: 'plain', from_fork: true } };
  const closed = {
    source: 'github',
    at: '1m',
    provenance: { platform_event: 'pull_request.closed' },
    payload: { pr: 1 },
  };
  const cases = [
    ['an outsider waits', [by('external', 'plain')], { wakes: 0, unapproved: 1 }],
    ['so does an author that GitHub does not know', [by('unknown', 'plain')], { wakes: 0, unapproved: 1 }],
    ['a webhook knows no authors', [by('unknown', 'plain', { source: 'alerts' })], { wakes: 1, unapproved: 0 }],
    ['a bot is no stranger', [by('bot', 'plain')], { wakes: 1 }],
    ["unless it answers a fork's pull request", [by('bot', 'plain', onFork)], { wakes: 0, unapproved: 1 }],
    ['which the team may do', [by('team_member', 'plain', onFork)], { wakes: 1 }],
    [
      'strangers spend no budget',
      [by('external', 'plain', { repeat: 3 }), by('team_member', 'plain')],
      { at: '0s', wakes: 1, unapproved: 3 },
    ],
    ['a transform cannot vouch', [by('external', 'vouched')], { wakes: 0, unapproved: 1 }],
    ['asked for by name', [by('external', 'invited')], { wakes: 1 }],
    ['never', [by('external', 'never')], { wakes: 1 }],
    ['approved', [by('team_member', 'always'), { at: '1h', approve: 'always' }], { at: '1h', wakes: 1 }],
    ['rejected', [by('team_member', 'always'), { reject: 'always' }], { wakes: 0, unapproved: 0 }],
    ['an ending reaches an event that is still deferred', [by('bot', 'deferred', { repeat: 2 }), closed], { wakes: 1 }],
    [
      'and a batch, but not a later event',
      [by('bot', 'batched'), closed, by('bot', 'batched', { at: '2m' })],
      { at: '7m', events: 1 },
    ],
    ['the spend holds back the third', [by('bot', 'never', { repeat: 3, every: '1h' })], { at: '1d', wakes: 1 }],
    ['fails', [by('external', 'plain')], {}],
  ];
  const tests = cases.map(([name, events, wanted]) => ({
    name,
    costs: { engineer: 6 },
    events,
    expect: [{ actor: 'engineer', ...wanted }],
  }));
  const project = await createProject({
    'orgloop.yaml': manifest(routes, { spend: '$10/1d' }),
    'tests/all.yaml': { tests },
  });
  const { all } = await project.run('test');
  expect(all).toContain('16 tests: 1 failed, 15 passed');
  expect(all).toMatch(/✗ fails.*on plain: wakes engineer if approved \(it needs approval/s);
});

test('keys that could do nothing are errors', async () => {
  const routes = {
    a: { wake: { until: { kinds: ['pull_request.closed'] } } },
    b: { wake: { key: '{{payload.pr}}', until: {} } },
    c: { when: { source: 'polled' }, wake: { key: '{{payload.pr}}', until: { kinds: ['review.closed'] } } },
    d: { wake: { approval: 'always' }, then: { actor: 'engineer', config: { inbox: true, session_key: 'k' } } },
  };
  const project = manifest(routes, { spend: '20/1d' });
  project.sources.push({ id: 'polled', connector: 'github', config: { repo: 'acme/shop', token: '${TOKEN}' } });
  project.actors.push(
    { id: 'codex', connector: 'exec', spend: '$5/1h', config: { preset: 'codex' } },
    { id: 'hook', connector: 'webhook', spend: '$5/1h', config: { url: '${URL}' } },
  );
  const { all } = await (await createProject({ 'orgloop.yaml': project })).run('validate');
  for (const message of [
    '"until" ends a key, and this route has none',
    'Every event meets this "until"',
    'This source never emits "review.closed"',
    'not every event in it can be approved',
    '"20/1d" is not a spending limit',
    'Codex reports tokens and no cost',
    'A webhook actor does not report what a wake costs',
  ]) {
    expect(all).toContain(message);
  }
});

test('the plan notes each way to weaken approval or spend, and that an until takes events away', async () => {
  const key = '{{payload.pr}}';
  const before = { off: {}, less: { wake: { approval: 'always' } }, invited: {}, more: {}, ending: { wake: { key } } };
  const project = await createProject(
    { 'orgloop.yaml': manifest(before, { spend: '$10/1d' }) },
    { SECRET: 'made-up-secret' },
  );
  await project.apply();
  const after = {
    off: { wake: { approval: 'never' } },
    less: {},
    invited: { when: { filter: { 'provenance.author_type': 'external' } } },
    more: { wake: { approval: 'always' } },
    ending: { wake: { key, until: { kinds: ['pull_request.closed'] } } },
    added: { wake: { approval: 'never' } },
  };
  project.write({ 'orgloop.yaml': manifest(after) });
  const { risks } = await project.json('plan');
  const notes = risks
    .filter(({ code }) => /approval|spend/.test(code))
    .map(({ code, address }) => `${code} ${address}`);
  expect(notes.sort()).toEqual([
    ...['added', 'invited', 'less', 'off'].map((name) => `approval-weakened route.${name}`),
    'spend-raised actor.engineer',
  ]);
  expect((await project.run('plan')).stdout).toContain('wake.approval: always → strangers, the default');

  project.write({ 'orgloop.yaml': manifest({ ...before, ending: after.ending }, { spend: '$10/1d' }) });
  expect((await project.run('plan')).stdout).toMatch(/no longer.*pull_request\.closed/is);
});
