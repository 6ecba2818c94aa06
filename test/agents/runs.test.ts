// Stored runs, and what a stop does with those that are under way.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Transcript } from '../../src/daemon/runs/transcript';
import { createNode } from '../support/cluster';
import { freePort } from '../support/http';
import { agentProject, finishRun, runsOf, SECRET } from '../support/runs';

test('every run is stored with its figures and a transcript without secrets, and can be followed and cancelled', async () => {
  const metricsPort = await freePort();
  const project = await createNode(agentProject(), { ORGLOOP_METRICS_PORT: String(metricsPort) });
  await project.start(['start', '--force']);
  const first = (await project.post('in', { n: 1 })).body.event_id;
  await project.post('in', { n: 2 });
  await expect.poll(async () => (await runsOf(project)).map(({ tools }) => tools?.Bash)).toEqual([1, 1]);

  const [status, why] = await Promise.all([project.ok('status'), project.ok('why', first)]);
  expect(status.stdout).toMatch(/Running\n.*run_\w+ +work → engineer, key \d +for .* 1 tool call, model-1\n.*run_/);
  expect(why.stdout).toMatch(/Run run_\w+ +running/);
  const following = project.spawn(['runs', 'show', first, '--follow']);
  await expect.poll(() => following.output.stdout).toMatch(/call +│ Bash {"command":"echo \$\{ANTHROPIC_API_KEY}"}/);
  finishRun(project, 1);
  expect((await following.done).stdout).toMatch(
    /agent +│ Done\.\n.*key 1 +completed\n.*1,000 in, 100 out\nCost +\$0\.25\n/s,
  );

  const [open] = await project.json('runs', 'list', '--running');
  expect((await project.ok('runs', 'cancel', open.id)).stdout).toContain(`Cancelled ${open.id}`);
  const [again, cancelled, queue, page] = await Promise.all([
    project.run('runs', 'cancel', open.id),
    project.json('why', open.wake),
    project.json('queue'),
    fetch(`http://127.0.0.1:${metricsPort}/metrics`).then((response) => response.text()),
  ]);
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining('has already ended') });
  expect(cancelled.routes[0]).toMatchObject({
    reason_code: 'cancelled',
    runs: [{ outcome: 'cancelled', costUsd: 0.1 }],
  });
  expect(queue).toEqual([]);
  expect(page).toContain('orgloop_runs_total{actor="engineer",outcome="cancelled"} 1');
  expect(page).toContain('orgloop_spend_24h_usd{actor="engineer"} 0.35');

  // This one dies with its daemon before it has said what it cost.
  await project.post('in', { n: 3 });
  await expect.poll(async () => (await runsOf(project))[0]).toMatchObject({ key: '3', tokens: { input: 1000 } });
  await project.crash();
  await project.start();
  await expect
    .poll(async () => (await runsOf(project)).map(({ outcome }) => outcome?.code))
    .toEqual([undefined, 'lost', expect.any(String), expect.any(String)]);
  await project.crash();
  const [listed, shown] = await Promise.all([project.ok('runs'), project.ok('runs', 'show', '--json')]);
  expect(listed.stdout).toMatch(/lost +~\$0\.(10|25) .* key 3\n/);
  expect(listed.stdout).not.toContain('running');
  expect(shown.stdout).not.toContain(SECRET);
});

test('stop starts no wake, stores events and waits for runs, until it is told to end them', async () => {
  const project = await createNode(agentProject());
  await project.start(['start', '--force']);
  for (const n of [1, 2]) await project.post('in', { n });
  await expect.poll(async () => (await runsOf(project)).map(({ tools }) => tools?.Bash)).toEqual([1, 1]);

  const stop = project.spawn(['stop']);
  await expect.poll(() => stop.output.stderr).toMatch(/^Waiting for 2 runs to end:\n +run_/);
  const later = (await project.post('in', { n: 3 })).body.event_id;
  await expect
    .poll(async () => (await project.api.queue({ ids: [later], limit: 1 }))[0]?.wait?.code)
    .toBe('daemon_stopping');
  finishRun(project, 1);
  await expect.poll(() => stop.output.stderr).toContain('Waiting for 1 run to end');
  stop.child.kill('SIGINT');
  await expect.poll(() => stop.output.stderr).toContain('Press Ctrl-C again');
  stop.child.kill('SIGINT');
  expect(await stop.done).toMatchObject({ code: 0, stdout: expect.stringContaining('Stopped the daemon') });
  expect(existsSync(join(project.dir, 'started-3'))).toBe(false);

  // A supervisor passes SIGTERM on, and its daemon waits in the same way.
  await project.start(['start', '--resume', '--supervised']);
  await expect
    .poll(async () => (await runsOf(project, { running: true })).map(({ tools }) => tools?.Bash))
    .toEqual([1, 1]);
  project.signal('SIGTERM');
  await expect.poll(() => project.process.output.stderr).toContain('Waiting for 2 runs to end');
  finishRun(project, 2);
  await expect.poll(() => project.process.output.stderr).toContain('Waiting for 1 run to end');
  await project.ok('shutdown', '--now');
  expect((await project.process.done).code).toBe(0);
  const runs = await project.json('runs');
  expect(runs.map(({ key, outcome }) => `${key} ${outcome}`).sort()).toEqual([
    '1 completed',
    '2 completed',
    '2 interrupted',
    '3 interrupted',
  ]);
});

test('a long transcript keeps its start and its end, within a bound', () => {
  const transcript = new Transcript();
  transcript.add({ kind: 'stdout', text: 'x'.repeat(1_000_000) }, 0);
  for (let line = 2; line <= 100_000; line++) transcript.add({ kind: 'stdout', text: String(line) }, 0);
  const { added, omitted } = transcript.change();
  expect(JSON.stringify(added).length).toBeLessThan(1_000_000);
  expect([added[1].text, added.at(-1).text]).toEqual(['2', '100000']);
  expect(added.length + omitted[1] - omitted[0] + 1).toBe(100_000);
  transcript.markSaved(added);
  expect(transcript.change().added).toEqual([]);
});
