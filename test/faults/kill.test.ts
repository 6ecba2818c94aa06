import { existsSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { createNode } from '../support/cluster';
import { range, wiring } from '../support/wiring';
import { applierFor, IS_LONG, projectFiles, seeded, startSenders, startSink } from './rig';
import { checkTally } from './tally';

const KILLS = IS_LONG ? { serving: 200, creating: 25 } : { serving: 12, creating: 3 };

test('kill -9 under traffic and applies loses nothing, and never tears state.json', async () => {
  const [sink, random] = [await startSink(), seeded(2)];
  const node = await createNode(projectFiles(sink.url));
  await node.start(['start']);
  const [traffic, applier] = [startSenders([node], sink), applierFor(node, sink.url)];
  const stateFile = () => JSON.parse(node.read('.orgloop/state.json'));

  for (const kill of range(KILLS.serving)) {
    let alive = true;
    const applying = (async () => {
      while (alive) await applier.next(node.api);
    })();
    const enough = traffic.acknowledged.length + 1 + random(30);
    await expect.poll(() => traffic.acknowledged.length).toBeGreaterThanOrEqual(enough);
    await pause(random(25));
    await node.end();
    alive = false;
    await applying;
    expect(stateFile().serial).toBeGreaterThanOrEqual(applier.serial);
    if (kill % 5 === 4) {
      // And once more while it recovers.
      node.launch();
      await pause(random(400));
      await node.end();
    }
    await node.start();
    expect(stateFile()).toEqual(await node.api.state());
  }
  await expect.poll(async () => (await node.api.events({ source: 'clock', limit: 1 })).length).toBe(1);
  await traffic.stop();
  const counts = await checkTally(node.api, traffic, sink);
  console.log({ kills: KILLS.serving, midApply: applier.interrupted, revisions: applier.serial, ...counts });
});

test('kill -9 while the database is being created leaves one that the next start can use', async () => {
  const [sink, random] = [await startSink(), seeded(3)];
  for (const _kill of range(KILLS.creating)) {
    const node = await createNode({ ...wiring(sink.url), '.orgloop/.gitignore': '*\n' });
    const state = join(node.dir, '.orgloop');
    const created = new Promise((resolve) => {
      const watcher = watch(state, () => existsSync(join(state, 'orgloop.db')) && resolve(watcher.close()));
    });
    node.launch(['start']);
    await created;
    await pause(random(20));
    await node.end();
    await node.start(['start']);
    expect((await node.post('in', {})).status).toBe(200);
    expect(JSON.parse(node.read('.orgloop/state.json')).serial).toBe(1);
    await node.end();
  }
});
