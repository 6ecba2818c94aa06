import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createCluster, createDatabase, createNode } from '../support/cluster';
import { createOrigin, git } from '../support/origin';
import { agentProject, finishRun, runsOf } from '../support/runs';

const outcomesAt = async (node) =>
  (await runsOf(node)).map(({ key, outcome }) => `${key} ${outcome?.code ?? 'running'}`).sort();

test('any node shows and cancels a run, a stopping node keeps its runs, and those of a dead node are lost', async () => {
  const files = agentProject();
  const { nodes } = await createCluster(2, files, { ORGLOOP_LEASE: '3s' });
  nodes[1].write(files);
  await nodes[0].start(['start', '--force']);
  await nodes[1].start();
  // While its actor is paused, no run can begin on a node that is about to hand that actor over.
  await nodes[0].api.pause({ address: 'actor.engineer', paused: true });
  for (const n of [1, 2, 3]) await nodes[0].post('in', { n });
  await nodes[0].ok('resume', 'engineer');
  await expect.poll(async () => (await runsOf(nodes[0])).map(({ tools }) => tools?.Bash)).toEqual([1, 1, 1]);
  const serving = nodes.find(({ dir }) => existsSync(join(dir, 'started-1')));
  const other = nodes.find((node) => node !== serving);

  const first = (await runsOf(other)).find(({ key }) => key === '1');
  expect(await other.json('runs', 'cancel', first.id)).toMatchObject({ outcome: 'cancelled', costUsd: 0.1 });
  expect((await other.ok('runs', 'show', first.id)).stdout).toContain('│ Bash');

  serving.signal('SIGTERM');
  await expect.poll(() => serving.process.output.stderr).toContain('Waiting for 2 runs');
  finishRun(serving, 2);
  await expect.poll(() => outcomesAt(other)).toEqual(['1 cancelled', '2 completed', '3 running']);
  await serving.end();
  await expect.poll(() => outcomesAt(other)).toEqual(['1 cancelled', '2 completed', '3 lost', '3 running']);
  expect((await other.json('status')).lastDay).toMatchObject([{ actor: 'engineer', runs: 4 }]);
});

test('a key that moves to another node gets a new checkout there, and its unpushed work stays behind', async () => {
  const command = ['git', 'commit', '--quiet', '--allow-empty', '--message', 'Fix it'];
  const files = agentProject();
  files['orgloop.yaml'].actors[0].config = { command, workspace: { repo: createOrigin().path, branch: 'main' } };
  const { nodes } = await createCluster(2, files);
  const pathAfterRun = async (node, count) => {
    await node.post('in', { n: 1 });
    await expect.poll(() => outcomesAt(node)).toEqual(Array(count).fill('1 completed'));
    return (await node.json('runs', 'show')).workspace.path;
  };
  await nodes[0].start(['start', '--force']);
  const first = await pathAfterRun(nodes[0], 1);
  await nodes[1].start();
  await nodes[0].end('SIGTERM');
  const second = await pathAfterRun(nodes[1], 2);
  expect(second).not.toBe(first);
  for (const path of [first, second]) expect(git(path, 'log', '--format=%s')).toBe('Fix it\nREADME');
});

test('runs move to PostgreSQL with their transcripts, and outlast the retention only as figures', async () => {
  const node = await createNode(agentProject());
  await node.start(['start', '--force']);
  finishRun(node, 1);
  await node.post('in', { n: 1 });
  await expect.poll(() => outcomesAt(node)).toEqual(['1 completed']);
  const before = await node.json('runs', 'show');
  await node.ok('state', 'backup', 'backup.db');
  await node.end('SIGTERM');

  const url = await createDatabase();
  await node.ok('state', 'migrate', '--to', url);
  node.env.ORGLOOP_STORE = url;
  await node.start();
  expect(await node.json('runs', 'show')).toEqual(before);
  await node.apply(agentProject({ defaults: { event_retention: '1s' } }));
  await expect.poll(() => node.api.transcript({ run: before.id, limit: 1 })).toEqual([]);
  expect(await runsOf(node)).toMatchObject([{ costUsd: 0.25, tokens: before.tokens }]);
  expect((await runsOf(node))[0].key).toBeUndefined();

  await node.end('SIGTERM');
  await node.ok('state', 'restore', 'backup.db', '--auto-approve');
  expect(await node.json('runs', 'show')).toEqual(before);
});
