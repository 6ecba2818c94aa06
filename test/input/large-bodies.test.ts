import { request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { range, wiring } from '../support/wiring';
import { projectOf, startReceiver } from '../wake/support';

const MB = 1024 * 1024;
const CAPPED = { NODE_OPTIONS: '--max-old-space-size=256' };
/** One character past Latin-1 doubles what the text takes in the heap. */
const LARGEST = Buffer.from(`{"text":"€${'a'.repeat(25 * MB - 20)}"}`);

/** Sends `bytes` of the largest body. `reply` is set once there is one. */
function upload(project, bytes = LARGEST.length) {
  const headers = { 'content-length': LARGEST.length, connection: 'keep-alive' };
  const outgoing = request(`${project.url}/webhook/in`, { method: 'POST', agent: false, headers });
  onTestFinished(() => void outgoing.destroy());
  const sender = {
    reply: undefined,
    sent: new Promise((resolve) => outgoing.write(LARGEST.subarray(0, bytes), resolve)),
  };
  outgoing.on('response', ({ statusCode, headers }) => {
    sender.reply = `${statusCode} ${headers['retry-after'] ?? ''}`.trim();
  });
  outgoing.on('error', ({ code }) => {
    sender.reply ??= code;
  });
  return sender;
}

test('many of the largest bodies at once reach every actor, while all but one keep theirs waiting', async () => {
  let release: (status: number) => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const [quick, stuck] = [await startServer(), await startServer(() => released)];
  const names = ['quick', 'a', 'b', 'c'];
  const project = await createProject(
    wiring('', {
      actors: names.map((id) => ({
        ...{ id, connector: 'webhook' },
        config: id === 'quick' ? { url: quick.url } : { url: stuck.url, body_template: ['{{event.payload.mark}}'] },
      })),
      transforms: [{ name: 'mark', type: 'package', package: 'enrich', config: { set: { 'payload.mark': 'x' } } }],
      routes: names.map((name) => ({
        ...{ name, when: { source: 'in' }, then: { actor: name } },
        transforms: name === 'quick' ? [] : [{ ref: 'mark' }],
      })),
    }),
    CAPPED,
  );
  await project.apply();

  const uploads = range(4).map(() => upload(project));
  await expect.poll(() => uploads.map(({ reply }) => reply)).toEqual(uploads.map(() => '200'));
  expect((await project.post('in', { small: true })).status).toBe(200);
  await expect.poll(() => quick.requests.length).toBe(5);
  expect(quick.requests.filter(({ raw }) => raw.includes(LARGEST))).toHaveLength(4);
  release(200);
  await expect.poll(() => stuck.accepted()).toEqual(range(15).map(() => ['x']));
});

test('senders that never finish keep out neither small events nor, for long, large ones', async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url), CAPPED);
  await project.apply();

  const dawdlers = range(17).map(() => upload(project, 16 * MB));
  await Promise.all(dawdlers.map(({ sent }) => sent));
  await expect.poll(() => dawdlers.flatMap(({ reply }) => reply ?? [])).toEqual(['503 5']);
  // The sixteen that are left hold all that large bodies may. This one comes in two pieces.
  const small = request(`${project.url}/webhook/in`, { method: 'POST', agent: false });
  small.write('{"n":');
  const answer = new Promise((resolve) => small.on('response', resolve).end('1}'));
  expect((await answer).statusCode).toBe(200);

  const large = { text: 'a'.repeat(MB) };
  await expect.poll(async () => (await project.post('in', large)).status, { interval: 500 }).toBe(200);
  await expect.poll(() => actor.requests.length).toBe(2);
});

test('heavy events pass each transform unchanged, and keep their place among the light ones of their key', async () => {
  const receiver = await startReceiver();
  const steps = {
    jq: { package: 'filter', config: { jq: '.metadata.seen = true' } },
    once: { package: 'dedup' },
    noted: { package: 'enrich', config: { set: { 'payload.key': 1 } } },
    script: { type: 'script', script: './cat.sh' },
  };
  const names = Object.keys(steps);
  const routes = names.map((ref) => [
    ref,
    { when: { source: 'in' }, transforms: [{ ref, on_error: 'drop' }], wake: { key: '{{payload.key}}' } },
  ]);
  const transforms = names.map((name) => ({ name, ...steps[name] }));
  const files = projectOf(receiver, Object.fromEntries(routes), { transforms });
  const project = await createProject({ ...files, 'cat.sh': '#!/bin/sh\ncat\n' });
  await project.apply();
  const rows = [`"${'é😀'.repeat(MB / 2)}"`, 1, `[${Array(20_000).fill('{}')}]`, 2];
  const bodies = range(12).map((n) => `{"n":${n},"key":1,"id":12345678901234567891,"rows":${rows[n % 4]}}`);
  for (const body of bodies) await project.post('in', body);
  await expect.poll(() => receiver.requests.length).toBe(names.length * bodies.length);
  for (const name of names) expect(receiver.wakes(name).flat()).toEqual(range(12));
  expect(receiver.requests.every(({ text, json }) => text.includes(bodies[json.event.payload.n]))).toBe(true);
});
