import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { runSql } from '../../scripts/lib/postgres.mjs';
import { createCluster, createDatabase, createNode } from '../support/cluster';
import { startServer } from '../support/http';
import { numbersAt, range, wiring } from '../support/wiring';

/** So that no heartbeat comes to the rescue. */
const STEADY = { ORGLOOP_LEASE: '10m' };

/** A way to the database. The first transaction that writes each of `marks` commits, and never hears that it has. */
async function losingCommits(marks: Set<string>) {
  const direct = new URL(await createDatabase());
  const relay = createServer((near) => {
    const far = connect(Number(direct.port || 5432), direct.hostname);
    let doomed = false;
    near.on('data', (bytes) => {
      for (const mark of marks) if (!doomed && bytes.includes(mark)) doomed = marks.delete(mark);
      far.write(bytes);
    });
    far.on('data', (bytes) => (doomed && bytes.includes('COMMIT\0') ? near.destroy() : near.write(bytes)));
    near.on('error', () => {}).on('close', () => far.destroy());
    far.on('error', () => {}).on('close', () => near.destroy());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());
  return Object.assign(new URL(direct), { host: `127.0.0.1:${relay.address().port}` }).href;
}

test('a commit whose answer is lost strands no wake, and doubles no event', async () => {
  const [actor, marks] = [await startServer(() => 400), new Set<string>()];
  const routes = [
    { name: 'main', when: { source: 'in' }, then: { actor: 'agent' } },
    {
      name: 'dead',
      when: { source: 'system', kinds: ['delivery.dead'] },
      then: { actor: 'agent' },
      wake: { mode: 'digest' },
    },
  ];
  const node = await createNode(wiring(actor.url, { routes }), {
    ORGLOOP_STORE: await losingCommits(marks),
    ...STEADY,
  });
  await node.start(['start']);
  // Once this has arrived the node has its leases, whose coming would set it looking for wakes.
  await node.post('in', { n: 0 });
  await expect.poll(async () => (await node.api.backlog()).routes).toMatchObject([{ waiting: 1 }, { dead: 1 }]);
  marks.add('wak_').add('delivery.dead');
  await node.post('in', { n: 1 });
  await expect.poll(() => node.process.output.all).toContain('Cannot record a delivery');
  await expect.poll(async () => (await node.api.status()).nodes[0].faults ?? []).toEqual([]);
  expect([marks.size, actor.requests.length]).toEqual([0, 2]);
  expect(await node.api.events({ source: 'system', limit: 9 })).toHaveLength(2);
});

test('a move that is cut short at its commit leaves one store that delivers, and can be run again', async () => {
  const [node, url] = [await createNode(wiring((await startServer()).url)), await losingCommits(new Set(['ANALYZE']))];
  await node.start(['start']);
  await node.end('SIGTERM');
  expect((await node.run('state', 'migrate', '--to', url)).code).toBe(1);
  for (const args of [
    ['start', '--resume'],
    ['state', 'migrate', '--to', url],
  ])
    expect((await node.run(...args)).stderr).toContain('has been moved');
  // As if the commit had never reached the server.
  await runSql(url, 'DROP SCHEMA orgloop CASCADE');
  expect(await node.json('state', 'migrate', '--to', url)).toMatchObject({ serial: 1 });
});

test('a resume that could not be read at first is read again, and doctor blames a failing store, not the daemon', async () => {
  const actor = await startServer();
  const { url, nodes } = await createCluster(1, wiring(actor.url), STEADY);
  const [node] = nodes;
  await node.start(['start']);
  await node.ok('pause', 'actor.agent');
  await node.post('in', { n: 0 });
  await runSql(
    url,
    `ALTER TABLE orgloop.pauses RENAME TO away; DELETE FROM orgloop.away; NOTIFY orgloop, '[{"topic":"pauses"}]'`,
  );
  await expect.poll(() => node.process.output.all).toContain('"pauses" does not exist');
  await runSql(url, 'ALTER TABLE orgloop.away RENAME TO pauses');
  await expect.poll(() => numbersAt(actor)).toEqual([0]);

  await runSql(url, 'ALTER TABLE orgloop.revisions RENAME TO away');
  const { stdout } = await node.run('doctor');
  expect(stdout).toMatch(/daemon: .*"revisions" does not exist\s+→ .*database/);
  expect(stdout).not.toContain('stop --force');
});

test("a wake in flight is not sent to its route's new actor too, whichever node that is on", async () => {
  let answer: () => void;
  const answered = new Promise<void>((resolve) => {
    answer = resolve;
  });
  const [former, successor] = [await startServer(() => answered), await startServer()];
  // Enough of them that some pair is on two nodes.
  const pairs = range(12);
  const files = (to) => ({
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: Object.entries({ former, successor }).flatMap(([name, { url }]) =>
        pairs.map((n) => ({ id: `${name}-${n}`, connector: 'webhook', config: { url } })),
      ),
      routes: pairs.map((n) => ({
        ...{ name: `route-${n}`, when: { source: 'in' }, then: { actor: `${to}-${n}` } },
        wake: { key: '{{payload.key}}' },
      })),
    },
  });
  const { nodes } = await createCluster(2, files('former'), STEADY);
  await nodes[1].start();
  await nodes[0].start(['start']);
  await nodes[0].post('in', { n: 0, key: 'a' });
  await expect.poll(() => former.requests.length).toBe(pairs.length);
  await nodes[0].apply(files('successor'));
  await nodes[0].post('in', { n: 1, key: 'a' });
  await nodes[0].post('in', { n: 2, key: 'b' });
  const countOf = (n) => successor.accepted().filter(({ event }) => event.payload.n === n).length;
  await expect.poll(() => countOf(2)).toBe(pairs.length);
  expect(numbersAt(successor)).toEqual([2]);
  answer();
  await expect.poll(() => countOf(1)).toBe(pairs.length);
  expect([numbersAt(successor), former.requests.length]).toEqual([[1, 2], pairs.length]);
});

test('a node keeps the lease of a removed actor until its attempts are recorded', async () => {
  const actor = await startServer(() => new Promise(() => {}));
  const { nodes } = await createCluster(1, wiring(actor.url), { ORGLOOP_LEASE: '3s' });
  const [node] = nodes;
  await node.start(['start']);
  await node.post('in', { n: 0 });
  await expect.poll(() => actor.requests.length).toBe(1);
  await node.apply(wiring(actor.url, { actors: [], routes: [] }));
  await expect.poll(() => node.api.queue({ limit: 9 })).toMatchObject([{ state: 'dead', attempts: 1 }]);
});

test.each(['exec', './agent.mjs'])(
  'a run of %s has ended before another node starts it again, also when its own daemon is frozen',
  async (connector) => {
    // Each run holds a connection open, so the server knows at every moment how many are alive.
    const runs = [];
    const server = createServer((socket) => {
      runs.push({ socket, others: runs.filter((run) => !run.socket.readableEnded).length });
      socket.on('error', () => {}).resume();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => {
      server.close();
      for (const { socket } of runs) socket.destroy();
    });
    const command = [process.execPath, '-e', `net.connect(${server.address().port}, '127.0.0.1').resume()`];
    const plugin = `import { connect } from 'node:net';
    const deliver = () => new Promise((resolve) =>
      connect(${server.address().port}, '127.0.0.1').resume().on('end', () => resolve({ status: 'delivered' })));
    export default { role: 'actor', schema: { type: 'object' }, create: () => ({ deliver }) };`;
    const actors = [{ id: 'agent', connector, config: connector === 'exec' ? { command } : {} }];
    const { nodes } = await createCluster(2, wiring('', { actors }), { ORGLOOP_LEASE: '4s' });
    for (const node of nodes) node.write({ 'agent.mjs': plugin });
    const [first, second] = nodes;
    await first.start(['start']);
    await first.post('in', { n: 0 });
    await expect.poll(() => runs.length).toBe(1);

    first.signal('SIGSTOP');
    await second.start();
    await expect.poll(() => runs.length).toBe(2);
    first.signal('SIGCONT');
    expect(runs.map(({ others }) => others)).toEqual([0, 0]);
    await second.end('SIGKILL');
    await expect.poll(() => runs.length).toBe(3);

    // With no other node to take over, the run that was cut short is tried again rather than called a failed run.
    first.signal('SIGSTOP');
    await once(runs[2].socket, 'end');
    first.signal('SIGCONT');
    await expect.poll(() => runs.length).toBe(4);
    runs[3].socket.end();
    await expect.poll(() => first.api.queue({ limit: 1 })).toEqual([]);
  },
);

test('every node gives the reasons of the node that serves the actor, and a renamed actor waits for its former run', async () => {
  const command = ['sleep', '600'];
  const pairs = range(8);
  const files = (prefix) => ({
    'orgloop.yaml': {
      sources: [{ id: 'in', connector: 'webhook' }],
      actors: pairs.map((n) => ({ id: `${prefix}-${n}`, connector: 'exec', concurrency: 1, config: { command } })),
      routes: pairs.map((n) => ({ name: `route-${n}`, when: { source: 'in' }, then: { actor: `${prefix}-${n}` } })),
    },
  });
  const { nodes } = await createCluster(2, files('former'), STEADY);
  await nodes[1].start();
  await nodes[0].start(['start']);
  await nodes[0].post('in', { n: 0 });
  const waitsAt = async ({ api }) => (await api.queue({ limit: 99 })).map(({ wait }) => wait?.code);
  await expect.poll(() => waitsAt(nodes[1])).toEqual(pairs.map(() => 'running'));
  await nodes[0].apply(files('renamed'));
  await nodes[0].post('in', { n: 1 });

  const waits = ['running', 'concurrency'].flatMap((code) => pairs.map(() => code));
  for (const node of nodes) await expect.poll(() => waitsAt(node)).toEqual(waits);
  // The former actors are no longer listed, so any attempt here would be a second run.
  expect((await nodes[0].api.status()).actors.filter(({ inFlight }) => inFlight > 0)).toEqual([]);
});
