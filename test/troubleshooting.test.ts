import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findings, naming } from './support/doctor';
import { freePort, startServer } from './support/http';
import { createProject } from './support/project';
import { range, wiring } from './support/wiring';

test('a healthy project passes, and doctor wakes nobody', async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url, { metadata: { name: 'acme' } }));
  expect((await project.ok('doctor')).stdout).toContain('checks passed');
  await project.apply();
  expect(await project.json('doctor')).toMatchObject({ status: 'ok', project: 'acme' });
  const reply = await fetch(`${project.url}/api/doctor`, {
    headers: { authorization: `Bearer ${project.daemon().api_token}` },
  });
  expect(await reply.json()).toMatchObject({ status: 'ok', project: 'acme' });
  expect(actor.requests).toEqual([]);
  expect((await project.run('why')).stderr).toContain('No event has been stored');
});

test('doctor and why name the cause of each everyday breakage in a running project', async () => {
  const [good, expired, gone] = [
    await startServer(),
    await startServer(() => ({ status: 401, body: 'token expired' })),
    await startServer(() => 404),
  ];
  const actor = (id, url, config = {}) => ({ id, connector: 'webhook', config: { url, ...config } });
  const route = (name, more = {}, then = {}) => ({
    name,
    when: { source: 'in' },
    then: { actor: 'good', ...then },
    ...more,
  });
  const filtered = (name, filter) => route(name, { when: { source: 'in', filter } });
  const manifest = {
    sources: [
      { id: 'in', connector: 'webhook' },
      { id: 'signed', connector: 'webhook', config: { secret: '${HOOK_SECRET}' } },
    ],
    actors: [
      actor('good', good.url),
      actor('resting', good.url),
      actor('expired', expired.url, { auth: { type: 'bearer', token: '${ACTOR_TOKEN}' } }),
      actor('down', `http://127.0.0.1:${await freePort()}`),
      actor('gone', gone.url),
      { id: 'runner', connector: 'exec', config: { command: ['no-such-agent'] } },
    ],
    transforms: [
      { name: 'strict', type: 'package', package: 'filter', config: { match: { 'payload.team': 'nobody' } } },
      { name: 'needs-tool', type: 'script', script: 'tool.sh' },
      { name: 'needs-runtime', type: 'script', script: 'runtime.sh', on_error: 'hold' },
    ],
    routes: [
      filtered('letter-case', { 'payload.state': 'Open' }),
      filtered('wrong-type', { 'payload.number': 7 }),
      filtered('misspelt', { 'payload.stat': 'open' }),
      filtered('wrong-root', { 'provenance.state': 'open' }),
      route('drops-all', { transforms: [{ ref: 'strict' }] }),
      route('tool', { transforms: [{ ref: 'needs-tool' }] }),
      route('runtime', { transforms: [{ ref: 'needs-runtime' }] }),
      route('budget', { wake: { budget: '1/1h' } }),
      route('full', {}, { actor: 'resting', delivery: { queue_depth: 1 } }),
      ...['expired', 'down', 'gone', 'runner'].map((name) => route(`to-${name}`, {}, { actor: name })),
      route('from-signed', { when: { source: 'signed' } }),
    ],
  };
  const project = await createProject({
    'orgloop.yaml': manifest,
    'tool.sh': '#!/bin/sh\nno-such-tool\n',
    'runtime.sh': '#!/usr/bin/env no-such-runtime\n',
    '.env': 'HOOK_SECRET=first-hook-secret\nACTOR_TOKEN=first-actor-token\n',
  });
  await project.apply();
  await project.ok('pause', 'resting');
  for (const n of range(6)) await project.post('in', { n, state: 'open', number: '7', team: 'payload-marker' });
  expect((await project.post('signed', {}, { 'x-hub-signature-256': 'sha256=00' })).status).toBe(401);
  project.write({
    '.env': 'HOOK_SECRET=first-hook-secret\nACTOR_TOKEN=second-actor-token\n',
    'routes/new.yaml': { routes: [route('unapplied')] },
  });

  await expect
    .poll(() => findings(project), { interval: 500 })
    .toMatchObject(
      naming({
        'route.letter-case': /payload\.state is "open", wanted "Open".*letter case.*orgloop\.yaml:\d+/,
        'route.wrong-type': /put the value in quotes/,
        'route.misspelt': /The event has payload\.state/,
        'route.wrong-root': /has it at payload\.state/,
        'transform.strict': /dropped every one of the last 6 events.*payload\.team/,
        'route.tool': /needs-tool has failed on 6 events.*no-such-tool/,
        'transform.needs-runtime': /no-such-runtime was not found/,
        'route.runtime': /6 held events.*queue release --route runtime/,
        'route.budget': /budget is spent, so 5 events/,
        'route.full': /5 dead letters.*queue was full/,
        'actor.resting': /paused.*orgloop resume actor\.resting/,
        'actor.expired': /401.*token expired.*env reload/,
        'actor.down': /cannot be reached.*breaker is open/s,
        'route.to-gone': /6 dead letters.*404/,
        'actor.runner': /no-such-agent was not found/,
        'source.signed': /refused 1 request.*401.*same secret/,
        ACTOR_TOKEN: /still uses the old one.*orgloop env reload/,
        drift: /route\.unapplied.*orgloop apply/,
      }),
    );

  const why = (await project.ok('why', '--last')).stdout;
  expect(why).toMatch(
    /letter-case → good {2}no match.*\n.*payload\.state is "open", wanted "Open" {2}orgloop\.yaml:\d+/,
  );
  expect(why).toMatch(/drops-all → good {2}dropped.*\n +strict +drop +.*payload\.team/);
  expect(why).toMatch(/to-gone → gone {2}dead.*\n.*\n +attempt 1 .*404.*\n.*queue retry wak_/);
  expect(why).toContain("the route's budget is spent");
  expect((await project.run('why', '--route', 'unapplied')).stderr).toContain('apply it first');
  expect((await project.run('why', '--route', 'from-signed')).stderr).toContain(
    'source.signed: It has refused 1 request',
  );

  expect((await project.run('doctor', '--report')).code).toBe(2);
  const report = project.read('orgloop-report.json');
  expect(JSON.parse(report).checks.length).toBeGreaterThan(20);
  for (const hidden of ['payload-marker', 'first-hook-secret', 'actor-token', 'token expired'])
    expect(report).not.toContain(hidden);
});

test('doctor names what keeps a daemon from starting, and start refuses only errors', async () => {
  const [actor, squatter] = [await startServer(), await startServer()];
  const files = wiring(actor.url, {
    transforms: [{ name: 'check', type: 'script', script: 'check.sh' }],
    route: { transforms: [{ ref: 'check' }] },
  });
  const project = await createProject({ ...files, 'check.sh': '#!/bin/sh\ncat\n' });
  await project.apply();
  await project.crash();
  expect((await project.run('doctor', '--offline')).code).toBe(1);
  expect(await findings(project)).toEqual(naming({ daemon: /ended without being stopped.*start --resume/ }));

  project.env.ORGLOOP_PORT = String(squatter.port);
  chmodSync(join(project.dir, 'check.sh'), 0o644);
  const broken = Object.values(await findings(project)).join('');
  expect(broken).toMatch(/is taken by another program.*ORGLOOP_PORT/);
  expect(broken).toMatch(/not executable.*chmod/);

  project.env.ORGLOOP_PORT = String(project.port);
  const sources = [{ id: 'in', connector: 'claude-code', config: { secret: '${HOOK_SECRET}' } }];
  project.write(
    wiring(actor.url, {
      sources,
      actors: [{ id: 'agent', connector: 'exec', config: { command: ['no-such-agent'] } }],
    }),
  );
  expect(await findings(project)).toMatchObject(
    naming({ HOOK_SECRET: /missing: It is not set/, 'source.in': /orgloop hook install claude-code/ }),
  );
  project.write({ '.env': 'HOOK_SECRET=long-enough\n' });
  await project.ok('hook', 'install', 'claude-code');
  expect(await findings(project)).not.toHaveProperty(['source.in']);
  expect((await project.run('start', '--daemon')).stderr).toContain('no-such-agent was not found');
  await project.ok('start', '--daemon', '--force');
});

test('why judges by the revision that handled the event, and follows a loop', async () => {
  const project = await createProject();
  const actor = await startServer(async ({ json, headers }) => {
    if (json.event.payload.n === 0) await project.post('in', { n: 1 }, { 'x-orgloop-wake': headers['x-orgloop-wake'] });
    return 200;
  });
  const filtering = (n) => wiring(actor.url, { route: { when: { source: 'in', filter: { 'payload.n': n } } } });
  await project.apply(filtering([0, 1]));
  const [{ body: missed }, { body: first }] = [await project.post('in', { n: 2 }), await project.post('in', { n: 0 })];
  await expect.poll(() => actor.accepted().length).toBe(1);
  await project.apply(filtering([0, 1, 2]));
  await project.ok('stop');

  expect(await project.json('why', missed.event_id)).toMatchObject({
    record: { serial: 1 },
    routes: [{ editedSince: true, misses: [{ wanted: [0, 1], actual: 2 }] }],
  });
  const { stdout } = await project.ok('why', first.event_id.replace('evt_', 'trc_'));
  expect(stdout).toContain('own output');
  expect(stdout).toMatch(/hop 0 .*main delivered\n.*hop 1 .*after main +main dropped/);
});

test('inspect shows a node with the keys of its YAML, and no secret', async () => {
  const project = await createProject(
    wiring('https://example.com/wake', { actor: { config: { auth: { type: 'bearer', token: 'written-out-token' } } } }),
  );
  expect(await project.json('inspect', 'actor', 'agent')).toMatchObject({
    id: 'agent',
    connector: 'webhook',
    config: { auth: { token: '(sensitive)' } },
    routes: ['main'],
  });
  expect((await project.ok('inspect', 'main')).stdout).toMatch(/route\.main {2}orgloop\.yaml:\d+.*source: in/s);
  expect(await project.run('inspect', 'route', 'mian')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('route.main'),
  });
});
