import { spawn } from 'node:child_process';
import { expect, test } from 'vitest';
import { freePort, startServer } from '../support/http';
import { BIN, createProject } from '../support/project';
import { numbersAt, range, startTraffic, wiring } from '../support/wiring';

const never = () => new Promise(() => {});
const missing = (wanted, server) => {
  const arrived = new Set(numbersAt(server));
  return wanted.filter((n) => !arrived.has(n));
};

test('an event reaches its actor with the prompt, exact numbers and one idempotency key', async () => {
  const actor = await startServer();
  const project = await createProject({
    ...wiring(actor.url, { route: { with: { prompt_file: 'sops/review.md' } } }),
    'sops/review.md': '\uFEFF---\r\nowner: platform\r\n---\r\n# Review\r\nRead it.\r\n',
  });
  await project.apply();

  const { status, body } = await project.post(
    'in',
    '{"type":"opened","ids":[9007199254740992,9007199254740993],"__proto__":{"x":1}}',
  );
  expect(status).toBe(200);
  await expect.poll(() => actor.requests.length).toBe(1);
  const [{ json, text, headers }] = actor.requests;
  expect(json.launch_prompt).toBe('# Review\nRead it.\n');
  expect(json.event).toMatchObject({
    id: body.event_id,
    source: 'in',
    type: 'resource.changed',
    provenance: { platform_event: 'opened' },
  });
  expect(text).toContain('"ids":[9007199254740992,9007199254740993],"__proto__":{"x":1}');
  expect(headers['idempotency-key']).toMatch(/^wak_[0-9a-f]{16}$/);
  expect((await project.ok('events', 'show', body.event_id)).stdout).toContain('9007199254740993');
});

test('nothing acknowledged is lost to kill -9, and a repeat has the same key and body', async () => {
  const actor = await startServer(never);
  const project = await createProject(wiring(actor.url));
  await project.apply();
  const traffic = startTraffic(project);
  for (const round of range(3, 1)) {
    await expect.poll(() => traffic.acknowledged.length).toBeGreaterThan(round * 70);
    await project.crash();
    if (round === 2) actor.respond = () => 200;
    await project.ok('start', '--resume', '--daemon');
  }
  const acknowledged = await traffic.stop();

  await expect.poll(() => missing(acknowledged, actor)).toEqual([]);
  const byEvent = new Map();
  for (const { json, text, headers } of actor.requests) {
    byEvent.set(json.event.id, [...(byEvent.get(json.event.id) ?? []), `${headers['idempotency-key']} ${text}`]);
  }
  expect([...byEvent.values()].some((tries) => tries.length > 1)).toBe(true);
  expect([...byEvent.values()].filter((tries) => new Set(tries).size > 1)).toEqual([]);
});

test('applies under traffic refuse no request, and each event is routed by exactly one revision', async () => {
  const actor = await startServer();
  const revision = (mark) => ({
    ...wiring(actor.url, {
      transforms: [{ name: 'mark', type: 'package', package: 'enrich', config: { set: { mark } } }],
      route: { transforms: [{ ref: 'mark' }], with: { prompt_file: 'prompt.md' } },
    }),
    'prompt.md': mark,
  });
  const project = await createProject();
  await project.apply(revision('v0'));
  const traffic = startTraffic(project);
  for (const mark of ['v1', 'v2', 'v3', 'v4']) {
    await project.apply(revision(mark));
    await expect.poll(() => actor.requests.at(-1)?.json.launch_prompt).toBe(mark);
  }
  const acknowledged = await traffic.stop();

  expect(traffic.refused).toEqual([]);
  await expect.poll(() => missing(acknowledged, actor)).toEqual([]);
  expect(actor.requests).toHaveLength(acknowledged.length);
  expect(actor.accepted().filter(({ event, launch_prompt }) => event.mark !== launch_prompt)).toEqual([]);
});

test.each([
  ['refuses connections', async () => `http://127.0.0.1:${await freePort()}`],
  ['never answers', async () => (await startServer(never)).url],
  [
    'asks for an hour of quiet',
    async () => (await startServer(() => ({ status: 429, headers: { 'retry-after': '3600' } }))).url,
  ],
])('pointing an actor that %s at a good URL drains its backlog at once', async (_how, badUrl) => {
  const good = await startServer();
  const slowRetries = {
    actor: { timeout: '1h' },
    then: { delivery: { retry: { initial_delay: '1h', max_delay: '1h' } } },
  };
  const project = await createProject(wiring(await badUrl(), slowRetries));
  await project.apply();
  for (const n of range(80)) await project.post('in', { n });
  await expect.poll(async () => (await project.json('status')).backlog.routes[0]?.queued).toBe(80);

  await project.apply(wiring(good.url, slowRetries));
  await expect.poll(() => numbersAt(good)).toEqual(range(80));
});

test('a full disk, which takes no log either, gets senders a 503 and loses nothing', async () => {
  const actor = await startServer();
  const project = await createProject({ ...wiring(actor.url), 'full.log': Buffer.alloc(1024 * 1024) });
  // No file of this process can pass 1 MB, or half that where the shell counts in blocks of 512 bytes.
  const limited = 'ulimit -f 1024; exec "$0" "$1" start --force 2>>full.log';
  spawn('sh', ['-c', limited, process.execPath, BIN], { cwd: project.dir, env: project.env, stdio: 'ignore' });
  await expect.poll(() => project.daemon()?.hookUrl).toBeDefined();

  const statuses = [];
  for (const n of range(30)) statuses.push((await project.post('in', { n, padding: 'x'.repeat(50_000) })).status);
  expect(new Set(statuses)).toEqual(new Set([200, 503]));

  await project.crash();
  await project.ok('start', '--resume', '--daemon');
  await expect.poll(() => numbersAt(actor)).toEqual(range(30).filter((n) => statuses[n] === 200));
});

test('a refused apply changes nothing', async () => {
  const [actor, other] = [await startServer(), await startServer()];
  const project = await createProject(wiring(actor.url));
  await project.apply();
  const before = project.read('.orgloop/state.json');

  project.write({
    ...wiring(other.url, {
      source: { config: { secret: '${EMPTY}' } },
      route: { when: { source: 'in', events: ['${TYPE}'] } },
      actor: { config: { headers: { 'X-Team': '${ABSENT}' } } },
    }),
    '.env': 'EMPTY=\nTYPE=resource.change\n',
  });
  const { code, stderr } = await project.run('apply', '--auto-approve');
  expect(code).toBe(1);
  expect(stderr).toMatch(/ABSENT/);
  expect(stderr).toMatch(/EMPTY/);
  expect(stderr).toContain('must be resource.changed, actor.stopped or message.received (from TYPE)');

  expect(project.read('.orgloop/state.json')).toBe(before);
  expect((await project.post('in', { n: 1 })).status).toBe(200);
  await expect.poll(() => numbersAt(actor)).toEqual([1]);
  expect(other.requests).toEqual([]);
});

test('stop finishes what is in flight, and the record can be read while the daemon is down', async () => {
  let answer = (_status) => {};
  const reply = new Promise((resolve) => {
    answer = resolve;
  });
  const actor = await startServer(() => reply);
  const project = await createProject(wiring(actor.url));
  await project.apply();
  const { body } = await project.post('in', { n: 1 });
  await expect.poll(() => actor.requests.length).toBe(1);

  const stopping = project.run('stop', '--json');
  await expect
    .poll(() =>
      project.post('in', { n: 2 }).then(
        ({ status }) => status !== 200,
        () => true,
      ),
    )
    .toBe(true);
  answer(200);
  expect(JSON.parse((await stopping).stdout)).toMatchObject({ stopped: true, daemonStopped: true });

  expect(await project.json('status')).toMatchObject({ running: false, serial: 1 });
  const entries = await project.json('logs', '--event', body.event_id);
  expect(entries.map(({ phase }) => phase)).toEqual(['source.emit', 'route.match', 'deliver.success']);
  expect(await project.json('stop')).toMatchObject({ stopped: false });
});

test("a removed route's queue becomes dead letters that can still be sent", async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url));
  await project.apply();
  await project.ok('pause', 'agent');
  for (const n of range(3)) await project.post('in', { n });

  await project.apply(wiring(actor.url, { routes: [] }));
  await project.ok('resume', 'actor', 'agent');
  expect(await project.json('queue', 'list')).toMatchObject(
    range(3).map(() => ({ state: 'dead', reason: 'its route was removed' })),
  );
  expect(actor.requests).toEqual([]);

  expect(await project.json('queue', 'retry', '--route', 'main')).toMatchObject({ count: 3 });
  await expect.poll(() => numbersAt(actor)).toEqual(range(3));
});

test("an actor's token_command runs as soon as the actor is live, and not for an apply that is refused", async () => {
  const actor = await startServer();
  const auth = { type: 'bearer', token_command: 'echo ran >> runs; echo "not logged in" >&2; exit 1' };
  const project = await createProject({
    ...wiring(actor.url, { actor: { config: { auth } }, source: { config: { secret: '${SECRET}' } } }),
    runs: '',
  });
  expect((await project.run('apply', '--auto-approve')).code).toBe(1);

  await project.apply({ '.env': 'SECRET=long-enough' });
  await expect.poll(() => project.read('.orgloop/daemon.log')).toMatch(/actor\.agent: token_command .*not logged in/);
  expect(project.read('runs')).toBe('ran\n');
});
