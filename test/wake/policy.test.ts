import { expect, test } from 'vitest';
import { createClockedProject } from '../support/daemon';
import { createProject } from '../support/project';
import { range } from '../support/wiring';
import { MINUTE, pass, postAll, projectOf, startReceiver } from './support';

const HOUR = 60 * MINUTE;

async function clocked(routes, files = {}) {
  const receiver = await startReceiver();
  return [await createClockedProject({ ...projectOf(receiver, routes), ...files }), receiver];
}

test('a burst of 50 is two wakes that hold all 50 in order, and its timer outlives a restart and an apply', async () => {
  const routes = { storm: { wake: { mode: 'batch', cooldown: '5m' } } };
  const [project, receiver] = await clocked(routes);
  await postAll(project, 'storm', range(50));
  await pass(project, MINUTE);
  await project.restart(MINUTE);
  await project.apply(projectOf(receiver, { ...routes, other: {} }));
  await pass(project, 3 * MINUTE - 1);
  expect(receiver.wakes('storm')).toEqual([[0]]);
  await pass(project, 1);
  expect(receiver.wakes('storm')).toEqual([[0], range(49, 1)]);
  expect(receiver.bodies('storm')[1].event.payload.n).toBe(49);

  // The second wake starts a cooldown too, and so does one that is asked for.
  await postAll(project, 'storm', [50]);
  await pass(project, MINUTE);
  expect(receiver.wakes('storm')).toHaveLength(2);
  await project.ok('run', 'storm');
  await postAll(project, 'storm', [51]);
  await pass(project, 5 * MINUTE - 1);
  expect(receiver.wakes('storm').slice(2)).toEqual([[50]]);
  await pass(project, 1);
  await pass(project, 5 * MINUTE);
  await postAll(project, 'storm', [52]);
  await project.settle();
  expect(receiver.wakes('storm').slice(2)).toEqual([[50], [51], [52]]);
});

test('a digest of 20 survives kill -9, and is one wake on orgloop run', async () => {
  const receiver = await startReceiver();
  const project = await createProject(projectOf(receiver, { daily: { wake: { mode: 'digest' } } }));
  await project.apply();
  await postAll(project, 'daily', range(20));
  await project.crash();
  await project.apply();
  expect(await project.json('run', 'daily')).toMatchObject({ events: 20, wakes: 1 });
  await expect.poll(() => receiver.wakes('daily')).toEqual([range(20)]);
  expect(await project.json('run', 'daily')).toMatchObject({ events: 0, wakes: 0 });
});

test("a key's wakes run one at a time and in order, and delay no other key's", async () => {
  const [project, receiver] = await clocked({ work: { wake: { key: '{{payload.pr}}' } } });
  receiver.respond = ({ json }) => (json.event.payload.n === 0 ? 503 : 200);
  await postAll(project, 'work', [0, 1, 2], { pr: 'a' });
  await postAll(project, 'work', [3], { pr: 'b' });
  await project.settle();
  expect(receiver.wakes('work')).toEqual([[3]]);
  receiver.respond = () => 200;
  await pass(project, MINUTE);
  expect(receiver.wakes('work')).toEqual([[3], [0], [1], [2]]);
});

test('a spent budget delays wakes and drops none, and a change of policy frees what waits', async () => {
  const [project, receiver] = await clocked({ costly: { wake: { budget: '3/1h' } } });
  const woken = () => receiver.wakes('costly').flat().sort();
  await postAll(project, 'costly', range(9));
  await project.settle();
  expect((await project.ok('status')).stdout).toMatch(/costly.*budget/s);
  await project.restart(HOUR - 1);
  await project.settle();
  expect(woken()).toEqual(range(3));
  await pass(project, 1);
  expect(woken()).toEqual(range(6));
  await project.apply(projectOf(receiver, { costly: {} }));
  await project.settle();
  expect(woken()).toEqual(range(9));
});

test.each(['an outage', 'a pause'])('wakes that queued up during %s start within the budget', async (cause) => {
  const receiver = await startReceiver(() => (cause === 'a pause' ? 200 : 503));
  const files = (budget) => projectOf(receiver, { costly: { wake: { budget } }, free: { then: { actor: 'costly' } } });
  const project = await createClockedProject(files('3/1h'));
  const woken = () => receiver.wakes('costly').flat().sort();
  if (cause === 'a pause') await project.ok('pause', 'actor.costly');
  await postAll(project, 'costly', range(9));
  for (const _hour of range(3)) await pass(project, HOUR);
  receiver.respond = () => 200;
  if (cause === 'a pause') await project.ok('resume', 'actor.costly');
  else await pass(project, 20 * MINUTE);
  await project.settle();
  expect(woken()).toHaveLength(3);
  expect((await project.ok('status')).stdout).toMatch(/6 queued.*budget spent/);

  // The actor's other routes go on, and a restart forgets nothing.
  await project.restart(HOUR - 1);
  await postAll(project, 'free', ['free']);
  await project.settle();
  expect(woken().slice(3)).toEqual(['free']);
  await postAll(project, 'costly', [9]);
  await pass(project, 1);
  expect(woken()).toHaveLength(7);
  expect(woken()).not.toContain(9);
  await project.apply(files('none'));
  await expect.poll(woken).toEqual([...range(10), 'free']);
});

test('a batch that always spends its budget is up to date again a period after a long pause', async () => {
  const [project, receiver] = await clocked({ busy: { wake: { mode: 'batch', budget: '1/1h' } } });
  await project.ok('pause', 'route.busy');
  for (const hour of range(7)) {
    if (hour === 5) await project.ok('resume', 'route.busy');
    await postAll(project, 'busy', [hour]);
    await pass(project, HOUR);
  }
  expect(receiver.wakes('busy')).toEqual([[0], range(5, 1), [6]]);
});

test('a wake that fails at its former actor gives its share of the budget to the new one', async () => {
  let fail: (status: number) => void;
  const receiver = await startReceiver(({ url }) =>
    url === '/costly' ? new Promise((resolve) => (fail = resolve)) : 200,
  );
  const files = (actor) => projectOf(receiver, { costly: { then: { actor }, wake: { budget: '1/1h' } }, other: {} });
  const project = await createClockedProject(files('costly'));
  await postAll(project, 'costly', [0]);
  await expect.poll(() => receiver.requests).toHaveLength(1);
  await project.apply(files('other'));
  fail(503);
  await expect.poll(() => receiver.wakes('other')).toEqual([[0]]);
});

test('a spent budget follows a moved route, paces dead letters, and keeps each key in order', async () => {
  const receiver = await startReceiver(() => 400);
  const route = (budget) => ({ when: { source: 'in' }, wake: { budget, key: '{{payload.key}}' } });
  const project = await createClockedProject(projectOf(receiver, { old: route('none') }));
  for (const n of range(8)) await project.post('in', { n, key: n % 2 });
  await project.settle();
  receiver.respond = () => 200;
  await project.apply(projectOf(receiver, { old: route('3/1h') }));
  await project.ok('queue', 'retry', '--all');
  await project.settle();
  const files = (budget) => {
    const routes = [{ name: 'new', ...route(budget), then: { actor: 'old' } }];
    return projectOf(receiver, { old: route(budget) }, { routes, moved: [{ from: 'route.old', to: 'route.new' }] });
  };
  await project.apply(files('3/1h'));
  await pass(project, HOUR - 1);
  expect(receiver.wakes('old')).toHaveLength(3);
  await project.apply(files('5/1h'));
  await project.settle();
  expect(receiver.wakes('old')).toHaveLength(5);
  await pass(project, HOUR);
  const ofKey = (key) =>
    receiver
      .wakes('old')
      .flat()
      .filter((n) => n % 2 === key);
  expect([...ofKey(0), ...ofKey(1)]).toEqual([0, 2, 4, 6, 1, 3, 5, 7]);
});

test('an inbox tells its actor once, survives a restart, and is drained with its prompt', async () => {
  const config = { inbox: true, session_key: 'pr:{{payload.pr}}', inbox_ttl: '1h' };
  const routes = { agent: { then: { config }, with: { prompt_file: 'review.md' } } };
  const [project, receiver] = await clocked(routes, { 'review.md': 'Read the reviews.' });
  const notices = () => receiver.bodies('agent').map(({ event }) => event.payload.pending_count);
  await postAll(project, 'agent', range(3), { pr: 7 });
  await project.settle();
  await project.restart();
  expect(receiver.bodies('agent')).toMatchObject([
    { event: { payload: { kind: 'inbox.notification', session_key: 'pr:7' } } },
  ]);
  expect(await project.json('inbox', 'status', '--key', 'pr:7')).toMatchObject({ pending: 3 });

  const drained = await project.json('inbox', 'drain', '--key', 'pr:7', '--limit', '2');
  expect(drained).toMatchObject({ remaining: 1, launch_prompt: 'Read the reviews.' });
  expect(drained.events.map(({ payload }) => payload.n)).toEqual([0, 1]);
  await project.settle();
  expect(notices()).toEqual([1, 1]);
});

test('a shared inbox gives each prompt, keeps to inbox_max_batch, and takes a key that looks like a flag', async () => {
  const route = (launch_prompt, more) => ({
    then: { config: { inbox: true, session_key: '{{payload.key}}', launch_prompt, ...more } },
  });
  const [project, receiver] = await clocked({
    ci: route('Fix the build.'),
    review: route('Reply.', { inbox_max_batch: 2 }),
  });
  await postAll(project, 'ci', [0], { key: '--json' });
  await postAll(project, 'review', [1, 2], { key: '--json' });
  await postAll(project, 'ci', [3], { key: '--limit' });
  await project.settle();
  const drain = async (notice) => {
    const words = notice.event.payload.drain_command.replaceAll('"', '').split(' ');
    return JSON.parse((await project.ok(...words.slice(1))).stdout);
  };

  const { events, ...page } = await drain(receiver.bodies('review')[0]);
  const [first, second] = events.map(({ id }) => id);
  expect(page).toMatchObject({
    remaining: 1,
    launch_prompt: `For ${first}:\n\nFix the build.\n\nFor ${second}:\n\nReply.`,
    prompts: [
      { launch_prompt: 'Fix the build.', events: [first] },
      { launch_prompt: 'Reply.', events: [second] },
    ],
  });
  const notice = receiver.bodies('ci').find(({ event }) => event.payload.session_key === '--limit');
  expect(await drain(notice)).toMatchObject({ events: [{ payload: { n: 3 } }], launch_prompt: 'Fix the build.' });
});

test("each customer's events get a wake of their own, in the daemon and in a route test", async () => {
  const routes = {
    support: {
      then: { config: { session_key: 'customer:{{payload.c}}', launch_prompt: '{{payload.c}}' } },
      wake: { mode: 'batch', wait: '1m' },
    },
  };
  const events = [...'abac'].map((c, n) => ({ source: 'support', payload: { c, n } }));
  const tests = [{ name: 'three customers', events, expect: [{ route: 'support', wakes: 3, events: 4 }] }];
  const [project, receiver] = await clocked(routes, { 'tests/support.yaml': { tests } });
  await project.ok('test');
  for (const { payload } of events) await project.post('support', payload);
  await pass(project, MINUTE);
  expect(receiver.wakes('support')).toEqual([[0, 2], [1], [3]]);
  expect(receiver.bodies('support').map(({ launch_prompt }) => launch_prompt)).toEqual([...'abc']);

  // What waits on a route that is removed becomes dead letters, which may be sent again.
  for (const { payload } of events) await project.post('support', payload);
  await project.apply(projectOf(receiver, { other: {} }));
  await project.settle();
  expect((await project.api().queue({ states: ['dead'], limit: 10 })).map(({ size }) => size)).toEqual([2, 1, 1]);
});
