// Approval, `wake.until` and `spend`, as stories that each store must pass. `variables` chooses the store.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { controlClient } from '../../src/control/client';
import { findings } from '../support/doctor';
import { startServer } from '../support/http';
import { createOrigin } from '../support/origin';
import { createProject, isAlive } from '../support/project';

/** Notes each run in `runs` of the project. An event with `hang` never ends, and one with `cost` reports that as Claude Code does. */
const AGENT = `#!/usr/bin/env node
const fs = require('node:fs');
const message = fs.readFileSync(0, 'utf8');
const events = JSON.parse(/^\\[$.*^\\]$/ms.exec(message)[0]);
const bound = Number(/--max-budget-usd (\\S+)/.exec(process.argv.join(' '))?.[1]);
const run = { message, texts: events.map(({ payload }) => payload.text), bound, pid: process.pid, cwd: process.cwd() };
fs.appendFileSync(process.env.RUNS, JSON.stringify(run) + '\\n');
const { cost = 0, hang } = events[0].payload;
if (hang) setInterval(() => {}, 1000);
const end = cost > bound ? { subtype: 'error_max_budget_usd', is_error: true, total_cost_usd: bound } : { total_cost_usd: cost };
console.log(JSON.stringify({ type: 'result', result: 'Done.', ...end }));
`;

export async function createEngineerProject(variables, { actor, config, routes, actors = [] }) {
  const project = await createProject({ 'agent.cjs': AGENT }, variables);
  const env = { RUNS: join(project.dir, 'runs') };
  const manifest = {
    sources: [
      { id: 'github', connector: 'github-webhook', config: { secret: 'made-up-secret' } },
      { id: 'alerts', connector: 'webhook' },
    ],
    actors: [
      { id: 'engineer', connector: 'exec', config: { command: ['./agent.cjs'], env, ...config }, ...actor },
      ...actors,
    ],
    routes: routes.map((route) => ({ when: { source: 'github' }, then: { actor: 'engineer' }, ...route })),
  };
  const api = () => controlClient(project.daemon());
  project.write({ 'orgloop.yaml': manifest });
  return Object.assign(project, {
    manifest,
    api,
    reapply: () => project.apply({ 'orgloop.yaml': manifest }),
    runs: () => (existsSync(env.RUNS) ? project.read('runs').trim().split('\n').map(JSON.parse) : []),
    texts: () => project.runs().map(({ texts }) => texts.join('+')),
    queue: (...states) => api().queue({ states, limit: 100 }),
    /** Resolves to the event's id once it has been routed. */
    async send(payload, { by = 'team_member', kind = 'issue_comment', source = 'github' } = {}) {
      const author = by === 'team_member' ? 'alice' : 'mallory';
      const provenance = { platform: 'github', platform_event: kind, author, author_type: by };
      const { ids } = await api().emit({ source, events: [{ provenance, payload }] });
      await expect.poll(async () => (await api().backlog()).unrouted).toBe(0);
      return ids[0];
    },
  });
}

const STRANGER = { by: 'external' };

export async function expectApproval(variables = {}) {
  const chat = await startServer();
  const project = await createEngineerProject(variables, {
    actors: [{ id: 'chat', connector: 'webhook', config: { url: chat.url } }],
    routes: [
      { name: 'reviews', wake: { mode: 'digest', key: '{{payload.pr}}' } },
      { name: 'ask', when: { source: 'system', kinds: ['approval.requested'] }, then: { actor: 'chat' } },
    ],
  });
  await project.apply();
  await project.send({ pr: 1, text: 'ours' });
  const theirs = await project.send({ pr: 1, text: 'theirs\u001b[2J' }, STRANGER);
  await project.send({ pr: 2, text: 'other key' });
  await project.send({ pr: 3, text: 'spam' }, { by: 'unknown' });
  await project.ok('run', 'reviews');

  // Neither another key nor a later batch of its own waits for it, or takes any of it along.
  await expect.poll(project.texts).toEqual(['other key']);
  await project.send({ pr: 1, text: 'later' });
  await project.ok('run', 'reviews');
  await expect.poll(project.texts).toEqual(['other key', 'later']);

  const waiting = await project.json('queue', 'list', '--state', 'unapproved');
  const [mixed, spam] = waiting.sort((a, b) => a.key - b.key);
  expect(waiting).toMatchObject([{ size: 2, reason_code: 'approval', reason: expect.stringContaining('mallory') }, {}]);
  await expect.poll(() => chat.accepted()).toHaveLength(2);
  const requests = chat.accepted().map(({ event }) => event.payload);
  expect(requests).toContainEqual(
    expect.objectContaining({ wake_id: mixed.id, strangers: ['mallory'], event_count: 2 }),
  );
  expect(JSON.stringify(requests)).not.toContain('theirs');
  expect((await project.ok('why', theirs)).stdout).toContain(`orgloop approve ${mixed.id}`);
  expect((await findings(project))['route.reviews']).toContain('2 wakes wait for approval');

  // Nothing but an approval sends it: not a crash, a retry, a weaker policy or a decision on something else.
  await project.crash();
  project.manifest.routes[0].wake.approval = 'never';
  expect((await project.reapply()).stdout).toMatch(/2 unapproved wakes will still need a decision.*approval-weakened/s);
  await project.ok('queue', 'retry', '--all');
  const decision = project.api().decide({ id: mixed.id, verdict: 'approved', shown: 'something else' });
  await expect(decision).rejects.toMatchObject({ code: 'stale-approval' });
  const shown = await project.ok('approve', theirs, '--dry-run');
  expect(shown.stdout).toMatch(/engineer would be told:.*"ours".*"theirs\\u001b/s);
  expect(await project.queue('unapproved')).toHaveLength(2);

  const approved = JSON.parse(
    (await project.spawn(['approve', mixed.id, '--json'], { env: { USER: 'ada' } }).done).stdout,
  );
  expect(approved.decision).toMatchObject({ verdict: 'approved', who: expect.stringMatching(/^ada@/) });
  await expect.poll(project.runs).toHaveLength(3);
  expect(project.runs()[2].message).toBe(approved.message);
  expect((await project.run('reject', mixed.id)).stderr).toMatch(/ada@.* has already approved/);

  await project.ok('reject', spam.id, '-m', 'an advert');
  expect((await project.ok('why', spam.id)).stdout).toMatch(/rejected by .*: an advert/);
  expect((await project.ok('audit')).stdout).toMatch(/reject.*an advert/s);
  expect([await project.queue('unapproved', 'dead'), project.runs().length]).toEqual([[], 3]);
}

export async function expectUntil(variables = {}) {
  const origin = createOrigin();
  const wake = { key: '{{payload.pr}}', until: { kinds: ['pull_request.closed', 'pull_request.merged'] } };
  const project = await createEngineerProject(variables, {
    config: { workspace: { repo: origin.path } },
    routes: [
      { name: 'reviews', wake },
      { name: 'daily', wake: { ...wake, mode: 'digest' } },
    ],
  });
  await project.apply();
  const running = await project.send({ pr: 1, text: 'running', hang: true });
  await expect.poll(project.runs).toHaveLength(1);
  const queued = await project.send({ pr: 1, text: 'queued' });
  const unapproved = await project.send({ pr: 1, text: 'unapproved' }, STRANGER);
  await project.send({ pr: 2, text: 'other key' });
  await expect.poll(project.runs).toHaveLength(2);
  const [first, second] = project.runs();

  const closed = await project.send({ pr: 1 }, { kind: 'pull_request.merged' });
  await expect.poll(() => [isAlive(first.pid), existsSync(first.cwd)]).toEqual([false, false]);
  expect(existsSync(second.cwd)).toBe(true);
  await expect
    .poll(() => project.queue('waiting', 'unapproved', 'queued', 'dead'))
    .toMatchObject([{ route: 'daily', key: '2' }]);
  const reasonsOf = async (id) => (await project.json('why', id)).routes.map(({ reason_code }) => reason_code);
  for (const id of [running, queued, unapproved]) expect(await reasonsOf(id)).toEqual(['key_ended', 'key_ended']);
  expect(await reasonsOf(closed)).toEqual(['ends_key', 'ends_key']);
  expect((await project.ok('why', running)).stdout).toContain(`its key was ended by pull_request.merged (${closed})`);

  await project.send({ pr: 1, text: 'reopened' });
  await expect.poll(project.texts).toEqual(['running', 'other key', 'reopened']);
}

export async function expectSpend(variables = {}) {
  const project = await createEngineerProject(variables, {
    actor: { spend: '$1/1d', concurrency: 1 },
    config: { preset: 'claude' },
    routes: [{ name: 'reviews' }],
  });
  expect((await project.apply()).stdout).toContain('spend $1/1d, which its last model call can pass');
  const bounds = () => project.runs().map(({ texts, bound }) => `${texts} ${bound}`);
  for (const text of ['a', 'b', 'c']) await project.send({ text, cost: 0.4 });
  const last = await project.send({ text: 'd', cost: 0.4 });

  // The third is stopped by what the first two left. It has not failed, so it waits like the fourth.
  const waits = async () => (await project.queue('queued', 'dead')).map(({ wait }) => wait?.code);
  await expect.poll(waits).toEqual(['spend', 'spend']);
  expect(bounds()).toEqual(['a 1', 'b 0.6', 'c 0.2']);

  await project.crash();
  await project.apply();
  await expect.poll(waits).toEqual(['spend', 'spend']);
  expect((await project.ok('why', last)).stdout).toMatch(/engineer has reached its spend of \$1\/1d; next in 23h/);
  expect((await findings(project))['actor.engineer']).toMatch(/^warning: It has spent \$1\.00 of its \$1\/1d[^\n]*\n$/);

  project.manifest.actors[0].spend = '$2.50/1d';
  project.write({ 'orgloop.yaml': project.manifest });
  const { replay, risks } = await project.json('plan', '--replay', '1d');
  expect(risks).toMatchObject([{ code: 'spend-raised', message: 'spend is raised from $1/1d to $2.50/1d' }]);
  // The three wakes so far have cost $1, so each is priced at a third of that.
  expect(replay.actors).toMatchObject([
    { before: { wakes: 3, waiting: 1, costUsd: 1 }, after: { wakes: 4, costUsd: 1.3333 } },
  ]);
  await project.apply();
  await expect.poll(waits).toEqual([]);
  expect(bounds().slice(3)).toEqual(['c 1.5', 'd 1.1']);
}
