import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { healthOf } from '../src/health/health';
import { createClockedProject } from './support/daemon';
import { startServer } from './support/http';
import { range, wiring } from './support/wiring';

test('status, top, doctor and the API agree on an open breaker and on a source that refused its only request', async () => {
  const actor = await startServer(() => 500);
  const sources = [
    { id: 'in', connector: 'webhook' },
    { id: 'signed', connector: 'webhook', config: { secret: '${SECRET}' } },
  ];
  const project = await createClockedProject(wiring(actor.url, { sources }), { SECRET: 'hush-hush' });
  expect((await project.post('signed', {})).status).toBe(401);
  const refused = await project.ok('status');
  expect(refused.stdout).toMatch(
    /but needs attention.*source\.signed +It has refused 1 request.*signed +webhook +degraded/s,
  );

  for (const n of range(6)) await project.post('in', { n });
  await expect.poll(async () => (await project.api().status()).actors[0].breakerOpen).toBe(true);
  const [status, doctor, api] = await Promise.all([
    project.json('status'),
    project.json('doctor', '--offline'),
    fetch(`${project.url}/api/status`, { headers: { authorization: `Bearer ${project.daemon().api_token}` } }),
  ]);
  expect([status.health, doctor.status, (await api.json()).health]).toEqual(['error', 'error', 'error']);
  const told = status.findings.map(({ subject, code, detail, fix }) => ({ name: subject, code, detail, fix }));
  expect(told.map(({ code }) => code)).toEqual(['breaker_open', 'requests_refused']);
  expect(doctor.checks.filter(({ code }) => code)).toMatchObject(told);
  expect((await project.ok('status')).stdout).toContain('but has errors');
});

test('a queue is called slow only when nothing else explains it', () => {
  const now = 3_600_000;
  const route = { route: 'main', actor: 'agent', pending: 0, held: 0, waiting: 0, queued: 3, dead: 0, oldestAt: 0 };
  const stored = (paused = []) => ({ backlog: { routes: [route], paused }, stuck: [] });
  const daemon = ({ actor = {}, faults = [] } = {}) => ({
    now,
    serial: 1,
    nodes: [{ id: 'a', serial: 1, faults }],
    sources: [],
    routes: [],
    actors: [{ name: 'agent', ...actor }],
  });
  const codes = (...parts) => healthOf(...parts).findings.map(({ code }) => code);
  expect(codes(daemon(), stored())).toEqual(['queue_slow']);
  expect(codes(daemon(), stored(['actor.agent']))).toEqual(['paused']);
  expect(codes(daemon({ actor: { breakerOpen: true } }), stored())).toEqual(['breaker_open']);
  expect(codes(daemon({ faults: [{ stalls: true }] }), stored())).toEqual(['daemon_fault']);
  expect(codes(undefined, stored())).toEqual([]);
});

test('a daemon of another release is named as that, and not as a store that fails', async () => {
  const project = await createClockedProject(wiring((await startServer()).url));
  const record = project.daemon();
  // Each call is passed on under the path that it had in the first release.
  const earlier = await startServer(async ({ url, headers, text }) => {
    const request = { method: 'POST', headers: { authorization: headers.authorization }, body: text };
    const reply = await fetch(record.url + url.replace('/v2/', '/v1/'), request);
    return { status: reply.status, body: await reply.text() };
  });
  const path = join(project.dir, '.orgloop/daemon.json');
  writeFileSync(path, JSON.stringify({ ...record, url: earlier.url }));
  const results = await Promise.all([project.run('status'), project.run('doctor', '--offline')]);
  writeFileSync(path, JSON.stringify(record));
  for (const { code, all } of results) {
    expect(code).not.toBe(0);
    expect(all).toContain('different releases');
    expect(all).not.toMatch(/store fails|--force/);
  }
});
