import { copyFileSync, cpSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/base/clock';
import { envelop } from '../../src/engine/envelope';
import { openStore } from '../../src/store/store';
import { startServer } from '../support/http';
import { createProject, isAlive, scratchDir } from '../support/project';
import { numbersAt, wiring } from '../support/wiring';

test('a stopped plan believes the database when state.json is stale, damaged or gone', async () => {
  const [project, { url }] = [await createProject(), await startServer()];
  await project.apply(wiring(`${url}/first`));
  const stale = project.read('.orgloop/state.json');
  await project.apply(wiring(`${url}/second`));
  await project.ok('stop');

  for (const state of [stale, '{', undefined]) {
    if (state) project.write({ '.orgloop/state.json': state });
    else rmSync(join(project.dir, '.orgloop/state.json'));
    expect((await project.ok('plan', '--detailed-exitcode')).stdout).toContain('Compared with revision 2');
  }
  project.write(wiring(`${url}/third`));
  await project.ok('plan', '--out', 'third.plan');
  expect((await project.ok('apply', 'third.plan')).stdout).toContain('Revision 3 is live');
});

test('after a stop, the database file alone holds everything', async () => {
  const project = await createProject(wiring((await startServer()).url));
  await project.apply();
  const { body } = await project.post('in', { n: 1 });
  await project.ok('stop');
  const env = { ORGLOOP_STATE_DIR: scratchDir() };
  copyFileSync(join(project.dir, '.orgloop/orgloop.db'), join(env.ORGLOOP_STATE_DIR, 'orgloop.db'));
  expect((await project.spawn(['events', 'list'], { env }).done).stdout).toContain(body.event_id);
});

test('a daemon whose state is deleted acknowledges nothing more, and makes way for the next', async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url));
  await project.apply();
  const { pid } = project.daemon();
  rmSync(join(project.dir, '.orgloop/orgloop.db'));
  expect(await project.post('in', { n: 1 })).toMatchObject({ status: 503, text: expect.stringContaining('deleted') });

  rmSync(join(project.dir, '.orgloop'), { recursive: true });
  await expect.poll(() => isAlive(pid)).toBe(false);
  await project.apply();
  await project.post('in', { n: 2 });
  await expect.poll(() => numbersAt(actor)).toEqual([2]);
});

test("a copy of a project does not steer the original's daemon, though a link to it does", async () => {
  const project = await createProject(wiring((await startServer()).url));
  await project.apply();
  const [copy, link] = [join(scratchDir(), 'copy'), join(scratchDir(), 'link')];
  cpSync(project.dir, copy, { recursive: true });
  symlinkSync(project.dir, link);
  expect((await project.ok('plan', '-c', copy)).stdout).toContain('The daemon is stopped');
  expect((await project.ok('stop', '-c', copy)).stdout).toContain('not running');
  expect((await project.ok('plan', '-c', link)).stdout).toContain('which the daemon is running');
});

test('a new value found at a start drains the backlog, and later plans compare with it', async () => {
  const [down, up] = [await startServer(() => 503), await startServer()];
  const files = wiring('${URL}', { then: { delivery: { retry: { initial_delay: '10m' } } } });
  const project = await createProject({ ...files, '.env': `URL=${down.url}` });
  await project.apply();
  await project.post('in', { n: 1 });
  await expect.poll(() => down.requests.length).toBe(1);
  await project.ok('stop');

  await project.ok('plan', '--out', 'nothing.plan');
  project.write({ '.env': `URL=${up.url}` });
  expect((await project.run('apply', 'nothing.plan')).stderr).toContain('the value of URL has changed');

  await project.ok('start', '--resume', '--daemon');
  await expect.poll(() => numbersAt(up)).toEqual([1]);
  await project.ok('stop');
  await project.ok('plan', '--detailed-exitcode');
  expect((await project.apply()).stdout).toContain('Nothing to apply');
});

test('an event that a crash left unrouted meets the revision that acknowledged it, and the actor as it is now', async () => {
  const [before, after] = [await startServer(), await startServer()];
  const project = await createProject(wiring(before.url));
  await project.apply();
  await project.crash();
  const store = await openStore({ path: join(project.dir, '.orgloop/orgloop.db') }, systemClock);
  const [at, { uids }] = [Date.now(), await store.revisions.latest()];
  const event = envelop({ provenance: { platform: 'webhook' }, payload: { n: 1 } }, 'in', at);
  await store.events.append([{ at, source: uids.get('source.in'), event }]);
  await store.database.close();

  await project.apply(wiring(after.url, { route: { when: { source: 'in', filter: { 'payload.n': 2 } } } }));
  await project.post('in', { n: 2 });
  await expect.poll(() => numbersAt(after)).toEqual([1, 2]);
  expect(before.requests).toEqual([]);
});
