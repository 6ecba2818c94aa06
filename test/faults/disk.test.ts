import { execFileSync } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createNode } from '../support/cluster';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { range, wiring } from '../support/wiring';
import { applierFor, projectFiles, startSenders, startSink } from './rig';
import { checkTally } from './tally';

const [PAGE, USER_VERSION_AT] = [4096, 60];

// The limit is set with util-linux's `prlimit`, on the running daemon.
test.runIf(process.platform === 'linux')(
  'a full disk brings 503s and a refused apply, and then all goes on',
  async () => {
    const sink = await startSink();
    const node = await createNode(projectFiles(sink.url));
    await node.start(['start']);
    const limitFiles = (bytes) => execFileSync('prlimit', [`--pid=${node.process.child.pid}`, `--fsize=${bytes}:`]);
    const health = async () => (await fetch(`${node.url}/healthz`)).status;
    const [traffic, applier] = [startSenders([node], sink), applierFor(node, sink.url)];
    const moreAreAcknowledged = (count = traffic.acknowledged.length + 30) =>
      expect.poll(() => traffic.acknowledged.length).toBeGreaterThan(count);

    // First in the middle of a commit, then with no room at all.
    for (const room of [() => statSync(join(node.dir, '.orgloop/orgloop.db-wal')).size + 50_000, () => 0]) {
      await moreAreAcknowledged();
      traffic.statuses.delete(503);
      limitFiles(room());
      await expect.poll(() => traffic.statuses.has(503)).toBe(true);
      limitFiles(0);
      await expect.poll(health).toBe(503);
      const before = applier.serial;
      await applier.next(node.api);
      expect([applier.serial, (await node.api.state()).serial]).toEqual([before, before]);
      expect((await node.ok('status')).stdout).toContain('Events are being refused');
      limitFiles('unlimited');
      await applier.next(node.api);
      expect(applier.serial).toBe(before + 1);
    }
    await moreAreAcknowledged();
    await expect.poll(async () => (await node.api.events({ source: 'clock', limit: 1 })).length).toBe(1);
    await traffic.stop();
    await checkTally(node.api, traffic, sink);

    // A load balancer that has taken the daemon out sends nothing but this.
    limitFiles(0);
    expect([(await node.post('in', {})).status, await health()]).toEqual([503, 503]);
    limitFiles('unlimited');
    // Background work that failed meanwhile counts against its health until it is tried again.
    await expect.poll(health).toBe(200);
  },
);

test('a database that is damaged or newer is refused by name and left alone, and a backup brings it back', async () => {
  const project = await createProject(wiring((await startServer()).url));
  await project.apply();
  for (const n of range(20)) await project.post('in', { n, text: 'x'.repeat(3000) });
  await project.ok('state', 'backup', 'good.db');
  await project.ok('stop');
  const path = join(project.dir, '.orgloop/orgloop.db');
  const intact = readFileSync(path);
  const newer = Buffer.from(intact);
  newer.writeUInt32BE(99, USER_VERSION_AT);

  const cases = [
    [newer, 'has format 99'],
    [Buffer.from('not a database, though long enough to be taken for one'.repeat(99)), 'not a database'],
    [intact.subarray(0, intact.length / 2), 'malformed'],
    [Buffer.from(intact).fill(0xff, 10 * PAGE, 20 * PAGE), 'state restore'],
    [Buffer.alloc(0), 'it is empty'],
  ];
  for (const [bytes, said] of cases) {
    writeFileSync(path, bytes);
    for (const command of [
      ['start', '--resume'],
      ['apply', '--auto-approve'],
    ]) {
      const { code, stderr } = await project.run(...command);
      expect([code, stderr]).toEqual([1, expect.stringContaining(said)]);
      expect(stderr).toContain(path);
      expect(readFileSync(path).equals(bytes), said).toBe(true);
    }
  }
  await project.ok('state', 'restore', 'good.db', '--auto-approve');
  await project.ok('start', '--resume', '--daemon');
  expect(await project.json('events', 'list', '--limit', '99')).toHaveLength(20);
});
