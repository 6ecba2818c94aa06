import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { LOCKS } from '../../src/store/postgres/locks';
import { createCluster, createDatabase, createNode, nodesSeenBy } from '../support/cluster';
import { freePort, startServer } from '../support/http';
import { numbersAt, range, wiring } from '../support/wiring';

/** So that a machine that stalls moves no work. */
const STEADY = { ORGLOOP_LEASE: '10m' };

async function startPair(files, variables = STEADY) {
  const { url, nodes } = await createCluster(2, files, variables);
  // The one without a checkout comes first, and waits.
  await nodes[1].start();
  await nodes[0].start(['start']);
  return { url, nodes, a: nodes[0], b: nodes[1] };
}

test('limits, dedup and delivery ids hold across nodes, and each node answers for all', async () => {
  let [atOnce, most] = [0, 0];
  const actor = await startServer(async () => {
    most = Math.max(most, ++atOnce);
    await new Promise(setImmediate);
    atOnce--;
  });
  const to = (name, more) => ({ name, when: { source: 'in' }, then: { actor: 'agent' }, ...more });
  const { nodes, a, b } = await startPair(
    wiring(actor.url, {
      actor: { concurrency: 1 },
      transforms: [{ name: 'once', package: 'dedup', config: { key: ['payload.n'], window: '1d' } }],
      routes: [
        to('once', { transforms: [{ ref: 'once' }] }),
        to('cooled', { wake: { mode: 'batch', cooldown: '1d' } }),
        to('budget', { wake: { budget: '3/1d' } }),
        to('digest', { wake: { mode: 'digest' } }),
      ],
    }),
  );
  const follower = b.spawn(['logs', '--follow', '--json']);
  const posts = range(10).flatMap((n) => nodes.map((node) => node.post('in', { n }, { 'idempotency-key': `d${n}` })));
  expect(new Set((await Promise.all(posts)).map(({ body }) => body.event_id)).size).toBe(10);
  for (const node of nodes) await node.post('in', { n: 0 });
  await expect.poll(() => actor.accepted().length).toBe(10 + 1 + 3);
  expect(await b.json('run', 'digest')).toMatchObject({ events: 12, wakes: 1, waiting: 0 });
  for (const { api } of nodes) {
    await expect.poll(() => api.status()).toMatchObject({ sources: [{ events: 12 }], actors: [{ delivered: 15 }] });
    expect((await api.backlog()).routes).toMatchObject([
      { route: 'budget', waiting: 9 },
      { route: 'cooled', waiting: 11 },
    ]);
  }
  expect([most, actor.requests.length]).toEqual([1, 15]);
  expect((await b.ok('status')).stdout).toMatch(new RegExp(`Nodes\\n +${b.id} +revision 1.*\\n +${a.id} +revision 1`));

  // Each node logs that a revision went live on it, and the stored history has no such entry.
  await expect.poll(() => follower.output.stdout).toContain('source.emit');
  await a.apply(wiring(actor.url));
  await expect.poll(() => follower.output.stdout.match(/revision 2/g)?.length).toBe(2);
});

test('a budget paces a queue whichever node delivers it, and a heavy event arrives as it was sent', async () => {
  const actor = await startServer(() => 400);
  const files = (budget) => wiring(actor.url, { route: { wake: { budget } } });
  const { url, nodes, a, b } = await startPair(files('none'));
  const body = (n) => `{"n":${n},"id":12345678901234567891,"rows":[${Array(n * 20_000).fill('{}')}]}`;
  for (const n of range(6)) await nodes[n % 2].post('in', body(n));
  const backlog = async (node) => (await node.api.backlog()).routes[0];
  await expect.poll(() => backlog(a)).toMatchObject({ dead: 6 });
  await a.apply(files('2/1d'));
  await expect.poll(async () => (await b.api.status()).serial).toBe(2);
  actor.respond = () => 200;
  await b.ok('queue', 'retry', '--all');
  const paced = (queued) => ({ queued, startsFreeAt: expect.any(Number) });
  for (const node of nodes) await expect.poll(() => backlog(node)).toMatchObject(paced(4));

  const c = await createNode(files('3/1d'), { ORGLOOP_STORE: url, ...STEADY });
  await c.start();
  for (const node of nodes) await node.end('SIGTERM');
  await c.apply();
  await expect.poll(() => backlog(c)).toMatchObject(paced(3));
  expect(actor.accepted()).toHaveLength(3);
  await c.apply(files('none'));
  await expect.poll(() => numbersAt(actor)).toEqual(range(6));
  for (const { text, json } of actor.requests) expect(text.includes(body(json.event.payload.n))).toBe(true);
});

test('each node reads its own entries under variables, and one that cannot refuses the apply', async () => {
  const actor = await startServer();
  const { nodes, a, b } = await startPair(wiring(actor.url));
  const files = wiring(actor.url, {
    variables: { TOKEN: { file: 'token', refresh: '1s' } },
    actor: { config: { auth: { type: 'bearer', token: '${TOKEN}' } } },
  });
  a.write({ ...files, token: 'first' });
  expect((await a.run('apply', '--auto-approve')).stderr).toContain(`${b.dir}/token does not exist`);
  b.write({ token: 'first' });
  await a.apply();
  for (const node of nodes) node.write({ token: 'second' });
  await expect
    .poll(async () => (await b.post('in', {})) && actor.requests.at(-1)?.headers.authorization)
    .toBe('Bearer second');
  b.write({ token: '' });
  await expect.poll(async () => (await a.json('env')).variables.TOKEN.daemon).toBe('failing');
});

test("a retry from either node closes the breaker on the actor's own", async () => {
  const actor = await startServer();
  const delivery = {
    retry: { initial_delay: '1h', max_delay: '1h' },
    circuit_breaker: { failure_threshold: 1, cooldown: '1h' },
  };
  const { nodes } = await startPair(wiring(actor.url, { then: { delivery } }));
  for (const [n, node] of nodes.entries()) {
    actor.respond = () => 503;
    await node.post('in', { n });
    await expect.poll(() => node.api.queue({ limit: 1 })).toMatchObject([{ attempts: 1 }]);
    actor.respond = () => 200;
    await node.ok('queue', 'retry', '--route', 'main');
    await expect.poll(() => numbersAt(actor)).toContain(n);
  }
});

test('an apply that one node cannot prepare is refused by its name, and otherwise is live on all when it returns', async () => {
  const actor = await startServer();
  const { a, b } = await startPair(wiring(actor.url));
  const sources = ['in', 'new'].map((id) => ({ id, connector: 'webhook' }));
  a.write({ ...wiring('${AGENT_URL}', { sources }), '.env': `AGENT_URL=${actor.url}` });
  const { code, stderr } = await a.run('apply', '--auto-approve');
  expect([code, stderr]).toEqual([1, expect.stringMatching(new RegExp(`${b.id}[^]*AGENT_URL is not set`))]);
  expect((await a.post('new', {})).status).toBe(404);

  b.write({ '.env': `AGENT_URL=${actor.url}` });
  await a.apply();
  expect((await b.post('new', {})).status).toBe(200);
  expect(JSON.parse(b.read('.orgloop/state.json')).serial).toBe(2);

  a.write({ '.env': `AGENT_URL=${actor.url}/rotated` });
  expect((await a.run('env', 'reload')).stderr).toContain(`${b.id}: its value of AGENT_URL`);
  b.write({ '.env': a.read('.env') });
  await a.ok('env', 'reload');

  const { lineage, serial, graph } = await a.api.state();
  const request = (name) => ({
    base: { lineage, serial },
    patch: { settings: { ...graph.settings, name }, put: [], remove: [], moves: [], files: {} },
    ...{ literals: {}, variables: {}, who: 'test', summary: name },
  });
  const raced = await Promise.allSettled([a.api.apply(request('a')), b.api.apply(request('b'))]);
  expect(raced.map(({ value, reason }) => value?.serial ?? reason.code).sort()).toEqual([4, 'stale-plan']);
});

test('a node that missed an apply that it cannot run does no work and says so, until it can', async () => {
  const actor = await startServer();
  const { a, b } = await startPair(wiring(actor.url), { ORGLOOP_LEASE: '2s' });
  b.signal('SIGSTOP');
  await a.apply({ ...wiring('${AGENT_URL}'), '.env': `AGENT_URL=${actor.url}/new` });
  b.signal('SIGCONT');
  await expect.poll(async () => (await a.ok('status')).stdout).toMatch(/cannot run revision 2.*AGENT_URL is not set/);
  expect([(await b.post('in', {})).status, (await fetch(`${b.url}/healthz`)).status]).toEqual([503, 503]);
  expect((await b.api.state()).serial).toBe(2);
  await a.post('in', { n: 0 });
  await expect.poll(() => numbersAt(actor)).toEqual([0]);

  b.write({ '.env': a.read('.env') });
  await a.end('SIGTERM');
  await expect.poll(async () => (await b.post('in', { n: 1 })).status).toBe(200);
  await expect.poll(() => numbersAt(actor)).toEqual([0, 1]);
  expect(await nodesSeenBy(b)).toEqual([b.id]);
  expect(actor.requests.filter(({ url }) => url !== '/new')).toEqual([]);
});

test('while the network swallows its packets senders get 503, and no output or file has the password', async () => {
  const [actor, direct] = [await startServer(), new URL(await createDatabase())];
  const sockets = new Set();
  let swallowing = false;
  const relay = createServer((near) => {
    const far = connect(Number(direct.port || 5432), direct.hostname);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('data', (bytes) => swallowing || to.write(bytes));
      from.on('error', () => {}).on('close', () => swallowing || to.destroy());
    }
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  });
  const url = Object.assign(new URL(direct), { host: `127.0.0.1:${relay.address().port}` });
  // A server that asks for none ignores it.
  url.password ||= 'marker-password';
  const node = await createNode(wiring(actor.url), { ORGLOOP_STORE: url.href, ORGLOOP_LEASE: '3s' });
  await node.start(['start']);
  expect((await node.post('in', { n: 0 })).status).toBe(200);
  await expect.poll(() => node.api.backlog()).toMatchObject({ unrouted: 0, routes: [] });
  // The network fails in the middle of a turn, whose transaction the server then keeps open.
  const admin = new pg.Client(direct.href);
  await admin.connect();
  onTestFinished(() => admin.end());
  const turns = `SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND pid <> pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
  const inTurn = async () => (await admin.query(turns)).rows.map(({ pid }) => pid);
  await admin.query(`SELECT pg_advisory_lock(${LOCKS.turn})`);
  await expect.poll(inTurn).toHaveLength(1);
  const [orphan] = await inTurn();
  swallowing = true;
  await admin.query('SELECT pg_advisory_unlock_all()');
  const refusal = await node.post('in', { n: -1 });
  expect(refusal.status).toBe(503);
  swallowing = false;
  // The server by itself would end it after a minute.
  await expect.poll(inTurn, { timeout: 30_000 }).not.toContain(orphan);
  await expect.poll(async () => (await node.post('in', { n: 1 })).status).toBe(200);
  await expect.poll(() => numbersAt(actor)).toEqual([0, 1]);

  const said = [refusal.text, (await node.ok('status', '--json')).all, (await node.end('SIGTERM')).all];
  const closed = Object.assign(new URL(url), { port: String(await freePort()) }).href;
  for (const wrong of [
    closed,
    `${url.href}_missing`,
    url.href.replace('postgres', 'mysql'),
    url.href.replace('@', '/x@'),
  ]) {
    const { code, all } = await node.spawn(['start', '--resume'], { env: { ORGLOOP_STORE: wrong } }).done;
    expect([code, all]).toEqual([1, expect.stringMatching(/Cannot use the database|not a PostgreSQL URL/)]);
    said.push(all);
  }
  const state = join(node.dir, '.orgloop');
  const files = readdirSync(state, { withFileTypes: true }).filter((entry) => entry.isFile());
  for (const text of [...said, ...files.map(({ name }) => readFileSync(join(state, name), 'utf8'))])
    expect(text).not.toContain(url.password);
});
