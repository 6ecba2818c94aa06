// What the daemon adds to the gate: its queues in the store, applies, and the commands that explain a wait.
import { expect, test } from 'vitest';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';
import { numbersAt, range, wiring } from '../support/wiring';

const HOUR = 3_600_000;
const KEYED = { wake: { key: '{{payload.pr}}' } };

/** An actor that answers the requests it has only when the test says so. */
async function startSlowActor() {
  const replies = [];
  const actor = await startServer(() => new Promise((resolve) => replies.push(resolve)));
  return Object.assign(actor, {
    started: () => actor.requests.map(({ json }) => json.event.payload.n),
    answer: () => replies.shift()(200),
  });
}

const waitsOf = async (project) =>
  (await project.api().queue({ states: ['queued'], limit: 10 })).map(({ wait }) => wait?.code);

test('a good event passes any number of bad ones, and a dead actor gets one request a second', async () => {
  const actor = await startServer(({ json }) => (json.event.payload.bad ? 500 : 200));
  const project = await createClockedProject(wiring(actor.url, { actor: { concurrency: 4 } }));
  const pass = async (seconds) => {
    for (const _ of range(seconds)) {
      project.clock.advance(1000);
      await project.settle();
    }
  };
  await Promise.all(range(60).map((n) => project.post('in', { n, bad: true })));
  await project.settle();

  const before = actor.requests.length;
  await pass(8);
  expect(actor.requests.length - before).toBe(8);

  for (const n of [100, 101, 102]) await project.post('in', { n });
  await pass(2);
  expect(numbersAt(actor)).toEqual([100, 101, 102]);
});

test('max_rate is explained by why and queue, and simulated by route tests', async () => {
  const actor = await startServer();
  const events = [{ source: 'in', repeat: 3 }];
  const tests = [
    { name: 'at once', events, until: '10m', expect: [{ route: 'main', wakes: 3 }] },
    { name: 'hourly', events, expect: ['0s', '1h', '2h'].map((at) => ({ route: 'main', at, wakes: 1 })) },
  ];
  const files = wiring(actor.url, { then: { delivery: { max_rate: '1/1h' } } });
  const project = await createClockedProject({ ...files, 'tests/rate.yaml': { tests } });
  const ids = [];
  for (const n of range(3)) ids.push((await project.post('in', { n })).body.event_id);
  await project.settle();

  const waiting = { state: 'queued', reason_code: 'rate', reason: expect.stringContaining('max_rate') };
  expect(await project.json('queue')).toMatchObject([waiting, waiting]);
  expect((await project.ok('why', ids[2])).stdout).toMatch(/max_rate.*in 1h/);
  expect((await project.api().backlog()).routes).toMatchObject([
    { wait: { code: 'rate', until: project.clock.now() + HOUR } },
  ]);
  const { stdout } = await project.run('test');
  expect(stdout).toMatch(/✗ at once.*got 1.*events 2 to 3 on main: .*max_rate.*✓ hourly/s);
});

test('the next wake of a key waits for one that was discarded while it ran', async () => {
  const actor = await startSlowActor();
  const project = await createClockedProject(wiring(actor.url, { route: KEYED }));
  for (const n of range(2)) await project.post('in', { n, pr: 7 });
  await expect.poll(actor.started).toEqual([0]);
  const [running] = await project.api().queue({ limit: 1 });
  await project.api().discard({ ids: [running.id] });

  await project.post('in', { n: 2, pr: 8 });
  await expect.poll(actor.started).toContain(2);
  expect(actor.started()).toEqual([0, 2]);
  expect(await waitsOf(project)).toEqual(['key', 'running']);
  actor.answer();
  await expect.poll(actor.started).toEqual([0, 2, 1]);
  for (const _ of range(2)) actor.answer();
});

test.each([
  { what: 'an actor', id: 'renamed', name: 'main', concurrency: 1, pr: 8, waits: ['running', 'concurrency'] },
  { what: 'a route', id: 'agent', name: 'renamed', concurrency: 2, pr: 7, waits: ['key'] },
  { what: 'both', id: 'renamed', name: 'renamed', concurrency: 1, pr: 8, waits: ['concurrency'] },
])(
  'renaming $what without "moved" starts no second run beside the first',
  async ({ id, name, concurrency, pr, waits }) => {
    const actor = await startSlowActor();
    const files = (id, name) =>
      wiring(actor.url, { actor: { id, concurrency }, route: { name, ...KEYED }, then: { actor: id } });
    const project = await createClockedProject(files('agent', 'main'));
    await project.post('in', { n: 0, pr: 7 });
    await expect.poll(actor.started).toEqual([0]);

    await project.apply(files(id, name));
    await project.post('in', { n: 1, pr });
    await expect.poll(() => waitsOf(project)).toEqual(waits);
    expect(actor.started()).toEqual([0]);
    actor.answer();
    await expect.poll(actor.started).toEqual([0, 1]);
    actor.answer();
  },
);

test('queued wakes whose then.config names a variable that is gone take that setting from the route as it is now', async () => {
  const actor = await startServer();
  const files = (variable, version) => ({
    ...wiring(actor.url, {
      route: KEYED,
      then: { config: { launch_prompt: `${version} for \${${variable}}` } },
    }),
    '.env': `${variable}=platform`,
  });
  const project = await createClockedProject(files('TEAM', 'v1'));
  await project.api().pause({ address: 'actor.agent', paused: true });
  for (const n of range(2)) await project.post('in', { n, pr: 7 });
  await project.settle();

  project.write(files('TEAM_NAME', 'v2'));
  expect((await project.run('plan')).stdout).toMatch(/2 queued wakes will take the new launch_prompt .* TEAM/);
  await project.apply();
  await project.api().pause({ address: 'actor.agent', paused: false });
  await project.settle();
  expect(actor.requests.map(({ json }) => [json.event.payload.n, json.launch_prompt])).toEqual([
    [0, 'v2 for platform'],
    [1, 'v2 for platform'],
  ]);
});
