import { expect, test } from 'vitest';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';
import { numbersAt, range, wiring } from '../support/wiring';

const SECOND = 1000;
const MINUTE = 60_000;
const HOUR = 3_600_000;
const DAY = 86_400_000;

async function advance(project, ms) {
  project.clock.advance(ms);
  await project.settle();
}

async function postAll(project, bodies) {
  for (const body of bodies) expect((await project.post('in', body)).status).toBe(200);
  await project.settle();
}

test('a wake is tried again with the same body and key, and is a dead letter after a day', async () => {
  const actor = await startServer(() => ({ status: 503, body: 'overloaded' }));
  const project = await createClockedProject(wiring(actor.url));
  await postAll(project, [{ n: 1 }]);

  for (const attempt of range(3)) {
    const [{ dueAt, attempts }] = await project.api().queue({ limit: 1 });
    const wait = dueAt - project.clock.now();
    const full = SECOND * 2 ** attempt;
    expect(attempts).toBe(attempt + 1);
    expect(wait).toBeGreaterThanOrEqual(full * 0.75);
    expect(wait).toBeLessThanOrEqual(full);
    await advance(project, full);
  }
  await advance(project, DAY);
  expect(await project.json('queue')).toMatchObject([
    {
      state: 'dead',
      reason_code: 'gave_up',
      reason: expect.stringMatching(/gave up after attempt 5.*503.*overloaded/),
    },
  ]);
  expect(new Set(actor.requests.map(({ text, headers }) => text + headers['idempotency-key'])).size).toBe(1);

  actor.respond = () => 200;
  await project.ok('queue', 'retry', '--actor', 'agent');
  await expect.poll(() => numbersAt(actor)).toEqual([1]);
});

test('only a reply that can never succeed is dead at once, and the system source hears of it', async () => {
  const actor = await startServer(({ json }) => json.event.payload.n);
  const onCall = await startServer();
  const files = wiring(actor.url, { then: { delivery: { circuit_breaker: { failure_threshold: 100 } } } });
  files['orgloop.yaml'].actors.push({ id: 'on-call', connector: 'webhook', config: { url: onCall.url } });
  files['orgloop.yaml'].routes.push({
    name: 'alarm',
    when: { source: 'system', kinds: ['delivery.*'] },
    then: { actor: 'on-call' },
  });
  const project = await createClockedProject(files);
  await postAll(
    project,
    [400, 401, 403, 404, 408, 409, 410, 413, 422, 429, 500].map((n) => ({ n })),
  );

  const statuses = async (state) =>
    (await project.api().queue({ states: [state], limit: 20 })).map(({ reason }) =>
      Number(/\d{3}/.exec(reason.text)[0]),
    );
  expect(await statuses('dead')).toEqual([400, 404, 410, 413, 422]);
  expect(await statuses('queued')).toEqual([401, 403, 408, 409, 429, 500]);
  expect(onCall.accepted().map(({ event }) => event.payload.actor)).toEqual(range(5).map(() => 'agent'));
  expect((await project.ok('status')).stdout).toContain('orgloop queue retry --route main');

  expect((await project.run('queue', 'discard')).code).toBe(1);
  expect(await project.json('queue', 'discard', '--route', 'main', '--state', 'dead')).toMatchObject({ count: 5 });
  expect(await statuses('dead')).toEqual([]);
});

test('an open breaker shows in status, and the Retry-After of a reply reaches the gate', async () => {
  const actor = await startServer(() => ({ status: 429, headers: { 'retry-after': '120' } }));
  const delivery = { circuit_breaker: { failure_threshold: 1, cooldown: '1m' } };
  const project = await createClockedProject(wiring(actor.url, { then: { delivery } }));
  await postAll(project, [{ n: 0 }]);
  actor.respond = () => 200;
  await postAll(project, [{ n: 1 }]);
  expect((await project.run('status')).stdout).toContain('breaker open');

  await advance(project, 119 * SECOND);
  expect(actor.requests).toHaveLength(1);
  await advance(project, SECOND);
  expect(numbersAt(actor)).toEqual([0, 1]);
});

test('a stuck actor, a rate or a pause on one route delays no other', async () => {
  const [stuck, actor] = [await startServer(() => new Promise(() => {})), await startServer()];
  const route = (name, then) => ({
    name,
    when: { source: 'in', filter: { 'payload.to': name } },
    then: { actor: 'agent', ...then },
  });
  const files = wiring(actor.url, {
    routes: [
      route('stuck', { actor: 'stuck' }),
      route('slow', { delivery: { max_rate: '2/m' } }),
      route('paused'),
      route('free'),
    ],
  });
  files['orgloop.yaml'].actors.push({
    id: 'stuck',
    connector: 'webhook',
    concurrency: 2,
    timeout: '1h',
    config: { url: stuck.url },
  });
  const project = await createClockedProject(files);
  await project.ok('pause', '--route', 'paused');
  for (const to of ['stuck', 'slow', 'paused', 'free']) for (const n of range(5)) await project.post('in', { to, n });

  const got = (to) => actor.accepted().filter(({ event }) => event.payload.to === to).length;
  const counts = () => [stuck.requests.length, got('slow'), got('paused'), got('free')];
  await expect.poll(counts).toEqual([2, 2, 0, 5]);
  project.clock.advance(MINUTE);
  await project.ok('resume', 'route.paused');
  await expect.poll(counts).toEqual([2, 4, 5, 5]);

  project.clock.advance(HOUR);
  await expect
    .poll(async () => (await project.api().queue({ actor: 'stuck', limit: 1 }))[0].reason?.text)
    .toContain('no answer in 1h');
});

test('wakes with one key run in order, even when one has to be tried again', async () => {
  const actor = await startServer(({ json }) => (json.event.payload.n === 0 && actor.requests.length < 4 ? 500 : 200));
  const project = await createClockedProject(wiring(actor.url, { route: { wake: { key: '{{payload.pr}}' } } }));
  await postAll(
    project,
    range(6).map((n) => ({ n, pr: n % 2 })),
  );
  expect(numbersAt(actor)).toEqual([1, 3, 5]);

  await advance(project, SECOND);
  expect(actor.accepted().map(({ event }) => event.payload.n)).toEqual([1, 3, 5, 0, 2, 4]);
});

test('beyond queue_depth, wakes rest as dead letters', async () => {
  const actor = await startServer();
  const project = await createClockedProject(wiring(actor.url, { then: { delivery: { queue_depth: 2 } } }));
  await project.ok('pause', 'agent');
  await postAll(
    project,
    range(3).map((n) => ({ n })),
  );
  expect(await project.json('queue')).toMatchObject([
    { state: 'queued' },
    { state: 'queued' },
    { state: 'dead', reason_code: 'queue_full', reason: expect.stringContaining('queue_depth 2') },
  ]);
});

test('retention deletes finished work, and never unfinished work', async () => {
  const actor = await startServer(({ json }) => (json.event.payload.n === 1 ? 404 : 200));
  const files = wiring(actor.url, {
    defaults: { event_retention: '2d' },
    route: { when: { source: 'in', filter: { 'payload.n': [0, 1] } } },
  });
  files['orgloop.yaml'].routes.push({
    name: 'digest',
    when: { source: 'in', filter: { 'payload.n': 2 } },
    then: { actor: 'agent' },
    wake: { mode: 'digest' },
  });
  const project = await createClockedProject(files);
  await postAll(
    project,
    range(4).map((n) => ({ n })),
  );
  const kept = async () => (await project.api().events({ after: 0, limit: 10 })).map(({ event }) => event.payload.n);

  await advance(project, DAY);
  await postAll(project, [{ n: 4 }]);
  expect(await kept()).toEqual([0, 1, 2, 3, 4]);
  await advance(project, DAY + HOUR);
  await expect.poll(kept).toEqual([1, 2, 4]);

  await project.ok('run', 'digest');
  await expect.poll(() => numbersAt(actor)).toEqual([0, 2]);
});
