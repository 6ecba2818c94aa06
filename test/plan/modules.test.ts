import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { commitAll, git, webhookActor } from './support';

test('module instances keep their cursors, memory, queues and files through chained moves and a rollback', async () => {
  const actor = await startServer();
  const upstream = await createProject({ README: '' });
  commitAll(upstream);
  const team = (prompt) => ({
    'team/say.md': prompt,
    'team/module.yaml': {
      sources: [
        { id: 'in', connector: 'webhook' },
        { id: 'code', connector: 'git', config: { repo: `file://${upstream.dir}` }, poll: { interval: '1s' } },
      ],
      transforms: [{ name: 'once', package: 'dedup', config: { key: ['payload.n'] } }],
      routes: [
        { name: 'commits', when: { source: 'code' }, then: { actor: 'agent' } },
        {
          ...{ name: 'posts', when: { source: 'in' }, transforms: [{ ref: 'once' }] },
          ...{ then: { actor: 'agent' }, with: { prompt_file: 'say.md' } },
        },
      ],
    },
  });
  const named = (name, ...chain) => ({
    'orgloop.yaml': {
      actors: [webhookActor('agent', actor.url)],
      modules: [{ name, source: './team', for_each: { a: {}, b: {} } }],
      moved: chain.map((from, at) => ({ from: `module.${from}`, to: `module.${chain[at + 1] ?? name}` })),
    },
  });
  const project = await createProject({ ...named('team'), ...team('One') });
  await project.apply();
  await project.ok('pause', 'agent');
  for (const instance of ['a', 'b']) await project.post(`team.${instance}.in`, { n: 1 });

  project.write(named('crew'));
  const cursors = async () => JSON.stringify(await project.json('plan')).match(/cursor-lost/g)?.length;
  await expect.poll(cursors, { timeout: 10_000 }).toBe(2);
  const { suggested_moves } = await project.json('plan');
  expect(suggested_moves).toEqual([{ from: 'module.team', to: 'module.crew', file: 'orgloop.yaml' }]);

  const folders = () => readdirSync(join(project.dir, '.orgloop/data'));
  const before = folders();
  await project.apply({ ...named('crew', 'team', 'squad'), ...team('Two') });
  await project.post('crew.a.in', { n: 1 });
  git(upstream, 'commit', '--quiet', '--allow-empty', '--message', 'More');
  const queued = async () => (await project.ok('queue', 'list')).stdout.match(/ queued /g)?.length;
  await expect.poll(queued, { timeout: 10_000 }).toBe(4);
  expect(folders()).toEqual(before);

  expect(await project.json('rollback', '--auto-approve')).toMatchObject({
    risks: [],
    summary: { move: 10, remove: 0 },
  });
  await project.post('team.b.in', { n: 1 });
  await project.post('team.b.in', { n: 2 });
  await project.ok('resume', 'agent');
  const posts = () => actor.requests.flatMap(({ json }) => json.event.payload.n ?? []).sort();
  await expect.poll(posts).toEqual([1, 1, 2]);
  await expect.poll(() => actor.requests.length).toBe(5);
});
