import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';
import { agentProject } from '../support/runs';

test('an operate token approves, rejects and cancels within its scope, and each is audited with its message', async () => {
  const files = agentProject();
  files['orgloop.yaml'].routes[0].wake.approval = 'always';
  const project = await createClockedProject(files);
  const api = project.api();
  const commandsOf = async (name, scope) => {
    const { token } = await api.createToken({ name, role: 'operate', scope });
    const env = { ORGLOOP_URL: project.daemon().url, ORGLOOP_TOKEN: token };
    return (...args) => project.spawn(args, { env }).done;
  };
  const onCall = await commandsOf('on-call', ['actor.engineer']);
  const other = await commandsOf('other', ['module.web']);
  for (const n of [1, 2]) await project.post('in', { n });
  const waiting = () => api.queue({ states: ['unapproved'], limit: 9 });
  await expect.poll(waiting).toHaveLength(2);
  const [first, second] = (await waiting()).map(({ id }) => id);

  expect((await other('approve', first)).stderr).toContain('may not change the work of route.work');
  expect(await onCall('approve', first, '-m', 'looks fine')).toMatchObject({ code: 0 });
  expect(await onCall('reject', second, '-m', 'spam')).toMatchObject({ code: 0 });
  await expect.poll(() => existsSync(join(project.dir, 'started-1'))).toBe(true);
  // A run is stored once it has lasted a moment.
  project.clock.advance(1000);
  await expect.poll(() => api.runs({ limit: 1 })).toHaveLength(1);
  expect((await other('runs', 'cancel', first)).stderr).toContain('may not change the work of route.work');
  expect(await onCall('runs', 'cancel', first, '-m', 'it loops')).toMatchObject({ code: 0 });

  expect(await api.audit({ limit: 3 })).toMatchObject([
    { action: 'cancel', token: 'on-call', message: 'it loops', details: { route: 'work' } },
    { action: 'reject', token: 'on-call', message: 'spam', details: { wake: second } },
    { action: 'approve', token: 'on-call', message: 'looks fine', details: { wake: first } },
  ]);
});

test("a retry with a scoped token closes no other team's breaker", async () => {
  const { url } = await startServer(() => 503);
  const teams = ['web', 'api'];
  const delivery = { circuit_breaker: { failure_threshold: 1, cooldown: '1h' } };
  const project = await createClockedProject({
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: teams.map((id) => ({ id, connector: 'webhook', config: { url } })),
      routes: teams.map((name) => ({ name, when: { source: 'in' }, then: { actor: name, delivery } })),
    },
  });
  const api = project.api();
  const blocked = async () => (await api.status()).actors.flatMap(({ name, breakerOpen }) => (breakerOpen ? name : []));
  await project.post('in', {});
  await expect.poll(blocked).toHaveLength(2);
  // Otherwise the wakes would be tried at once, and open the breakers again.
  await api.pause({ address: ['actor.web', 'actor.api'], paused: true });

  const { token } = await api.createToken({ name: 'web', role: 'operate', scope: ['*.web'] });
  const env = { ORGLOOP_URL: project.daemon().url, ORGLOOP_TOKEN: token };
  expect(await project.spawn(['queue', 'retry', '--all'], { env }).done).toMatchObject({ code: 0 });
  expect(await blocked()).toEqual(['api']);
});
