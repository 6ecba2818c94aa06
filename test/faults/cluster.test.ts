import { setTimeout as pause } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { runSql, startPostgres } from '../../scripts/lib/postgres.mjs';
import { createCluster, nodesSeenBy } from '../support/cluster';
import { range } from '../support/wiring';
import { applierFor, IS_LONG, projectFiles, seeded, startSenders, startSink } from './rig';
import { checkTally } from './tally';

const ROUNDS = IS_LONG ? 12 : 1;
const KILLS_PER_ROUND = IS_LONG ? 16 : 3;

test('three nodes that are killed, frozen past their lease and cut off from PostgreSQL lose nothing', async () => {
  const given = process.env.ORGLOOP_TEST_POSTGRES;
  const server = given ? undefined : await startPostgres();
  if (server) onTestFinished(server.remove);
  const [sink, random] = [await startSink(), seeded(4)];
  const { url, nodes } = await createCluster(3, projectFiles(sink.url), { ORGLOOP_LEASE: '2s' }, given ?? server.url);
  await Promise.all(nodes.map((node, index) => node.start(index === 0 ? ['start'] : undefined)));
  await expect
    .poll(async () => (await Promise.all(nodes.map(({ api }) => api.status()))).every(({ hookUrl }) => hookUrl))
    .toBe(true);
  const [traffic, applier] = [startSenders(nodes, sink), applierFor(nodes[0], sink.url)];

  let running = true;
  onTestFinished(() => {
    running = false;
  });
  const applying = (async () => {
    for (const choose = seeded(5); running; await pause(300)) await applier.next(nodes[choose(3)].api);
  })();

  /** Events that come from now on reach the actor. */
  async function flows() {
    const from = traffic.acknowledged.length + random(20);
    await expect.poll(() => traffic.acknowledged[from]).toBeDefined();
    const isDelivered = async ({ api }) => {
      const [{ outcomes }] = await api.events({ id: traffic.acknowledged[from].id, limit: 1 });
      return outcomes.filter(
        ({ route, wake }) => ['each', 'keyed', 'digest'].includes(route) && wake?.state === 'delivered',
      ).length;
    };
    await expect.poll(() => isDelivered(nodes[0])).toBe(3);
  }
  const others = (victim) => nodes.filter((node) => node !== victim);
  /** Puts the victim last, so that the first node is always one that answers. */
  async function pickBusy() {
    const { actors } = await nodes[0].api.status();
    const { node: id } = actors[random(actors.length)];
    const victim = nodes.find((node) => node.id === id) ?? nodes[random(3)];
    nodes.splice(0, 3, ...others(victim), victim);
    return victim;
  }
  const takenOver = async (victim) => {
    await expect.poll(() => nodesSeenBy(nodes[0])).not.toContain(victim.id);
    await flows();
  };

  for (const _round of range(ROUNDS)) {
    for (const kill of range(KILLS_PER_ROUND)) {
      const victim = await pickBusy();
      await victim.end();
      if (kill === 0) await takenOver(victim);
      await victim.start();
      await flows();
    }
    for (const _freeze of range(2)) {
      const victim = await pickBusy();
      victim.signal('SIGSTOP');
      await takenOver(victim);
      victim.signal('SIGCONT');
      await expect.poll(() => nodesSeenBy(nodes[0])).toContain(victim.id);
      await flows();
    }
    const leaving = await pickBusy();
    expect((await leaving.end('SIGTERM')).code).toBe(0);
    await leaving.start();
    await flows();

    if (server) {
      await server.crash();
      for (const node of nodes) {
        expect((await node.post('in', {})).status).toBe(503);
        expect((await fetch(`${node.url}/healthz`)).status).toBe(503);
      }
      await pause(random(4000));
      await server.start();
    } else {
      // A server that is not ours to restart.
      await runSql(
        url,
        'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()',
      );
    }
    await flows();
    await expect.poll(() => nodesSeenBy(nodes[0])).toHaveLength(3);
  }

  running = false;
  await Promise.all([applying, traffic.stop()]);
  const counts = await checkTally(nodes[0].api, traffic, sink);
  const [{ serial }] = await nodes[0].api.history({ limit: 1 });
  await expect
    .poll(() => nodes.map((node) => JSON.parse(node.read('.orgloop/state.json')).serial))
    .toEqual([serial, serial, serial]);
  console.log({ kills: ROUNDS * KILLS_PER_ROUND, midApply: applier.interrupted, revisions: serial, ...counts });
});
