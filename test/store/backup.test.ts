import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createNode } from '../support/cluster';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { numbersAt, startTraffic, wiring } from '../support/wiring';

test('a live daemon is backed up under traffic, and carries on from the backup in the same process', async () => {
  const actor = await startServer();
  const node = await createNode(wiring(actor.url));
  await node.start(['start']);
  await node.ok('pause', 'actor.agent');
  const traffic = startTraffic(node, 1);
  await expect.poll(() => traffic.acknowledged.length).toBeGreaterThan(5);
  const before = [...traffic.acknowledged];
  const saved = await node.json('state', 'backup', 'saved.db');
  await traffic.stop();
  expect([traffic.refused, statSync(saved.file).mode & 0o077]).toEqual([[], 0]);
  expect((await node.run('state', 'backup', 'saved.db')).stderr).toContain('exists already');

  await node.post('in', { n: -1 });
  node.write(wiring(actor.url, { route: { description: 'later' } }));
  await node.ok('plan', '--out', 'later.plan');
  await node.ok('apply', 'later.plan');
  node.write({ 'junk.db': 'junk'.repeat(500), 'empty.db': '' });
  for (const file of ['junk.db', 'empty.db'])
    expect((await node.run('state', 'restore', file, '--auto-approve')).stderr).toContain(
      `${file} is not a usable backup`,
    );
  expect((await node.run('state', 'restore', 'saved.db')).stderr).toContain('--auto-approve');
  expect(await node.api.events({ limit: 1 })).toMatchObject([{ event: { payload: { n: -1 } } }]);

  const restored = await node.json('state', 'restore', 'saved.db', '--auto-approve');
  expect(restored).toMatchObject({ serial: 1, events: saved.events, resumed: true });
  expect(await node.json('status')).toMatchObject({ pid: node.process.child.pid, serial: 1 });
  expect(readFileSync(restored.replaced).includes('"n":-1')).toBe(true);
  expect((await node.run('apply', 'later.plan')).stderr).toContain('stale');
  await node.ok('resume', 'actor.agent');
  await expect.poll(() => numbersAt(actor).length).toBe(saved.events);
  expect(numbersAt(actor)).toEqual(expect.arrayContaining(before));
  expect(numbersAt(actor)).not.toContain(-1);
  expect((await node.end('SIGTERM')).code).toBe(0);
});

test('a backup holds no secret, and on another machine needs the key to those that the YAML had', async () => {
  const actor = await startServer();
  const config = { auth: { type: 'bearer', token: 'written-in-the-yaml' } };
  const [first, second] = [await createProject(wiring(actor.url, { actor: { config } })), await createProject()];
  await first.apply();
  expect((await first.ok('state', 'backup', 'saved.db')).stdout).toContain('literals.key');
  const file = join(first.dir, 'saved.db');
  expect(readFileSync(file).includes(config.auth.token)).toBe(false);

  expect(await second.json('state', 'restore', file, '--auto-approve')).toMatchObject({
    lacksKey: true,
    resumed: false,
  });
  expect(JSON.parse(second.read('.orgloop/state.json')).graph).toEqual(
    JSON.parse(first.read('.orgloop/state.json')).graph,
  );
  expect((await second.run('start', '--resume')).stderr).toContain('a secret written in the YAML');
  second.write({ '.orgloop/literals.key': first.read('.orgloop/literals.key') });
  await second.ok('start', '--resume', '--daemon');
  await second.post('in', {});
  await expect.poll(() => actor.requests[0]?.headers.authorization).toBe(`Bearer ${config.auth.token}`);
});
