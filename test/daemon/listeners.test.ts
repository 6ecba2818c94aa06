import { readdirSync, readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { certificateFor } from '../support/certificate';
import { freePort, startServer } from '../support/http';
import { createProject } from '../support/project';
import { numbersAt, wiring } from '../support/wiring';

const get = async (url, token) => {
  const response = await fetch(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });
  const text = await response.text();
  return { status: response.status, text, body: /^[[{]/.test(text) ? JSON.parse(text) : undefined };
};

test('the hook listener refuses what it should, stores a resend once, and changes nothing', async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url));
  await project.apply();

  expect((await project.post('in', { n: 0 }, { origin: 'https://example.com' })).status).toBe(403);
  expect(await project.post('inn', { n: 0 })).toMatchObject({
    status: 404,
    text: expect.stringContaining('Did you mean'),
  });
  expect((await project.post('in', '{"n":')).status).toBe(400);
  expect((await project.post('/webhook/%zz', {})).status).toBe(400);
  expect(await project.post('in', '['.repeat(2_000_000))).toMatchObject({
    status: 400,
    text: expect.stringContaining('128'),
  });
  expect((await get(`${project.url}/webhook/in`)).status).toBe(405);
  const { url: controlUrl, token: controlToken } = project.daemon();
  const fromEarlierRelease = { method: 'POST', headers: { authorization: `Bearer ${controlToken}` }, body: '{}' };
  expect((await (await fetch(`${controlUrl}/v1/queue`, fromEarlierRelease)).json()).error).toMatchObject({
    code: 'unknown-method',
    help: expect.stringContaining('different releases'),
  });
  expect((await project.post('/v1/stop', {}, { authorization: `Bearer ${project.daemon().token}` })).status).toBe(404);
  expect((await get(`${project.url}/healthz`)).body).toEqual({ ok: true });

  const socket = connect(project.port, '127.0.0.1');
  socket.write('POST /webhook/in HTTP/1.1\r\nHost: x\r\nContent-Length: 26214401\r\n\r\n');
  const [reply] = await socket.take(1).toArray();
  expect(String(reply)).toMatch(/^HTTP\/1.1 413.*25MB/s);

  const replies = await Promise.all([1, 2, 3].map(() => project.post('in', { n: 1 }, { 'idempotency-key': 'once' })));
  expect(new Set(replies.map(({ body }) => body.event_id)).size).toBe(1);
  await project.post('in', `${'{"a":'.repeat(127)}{}${'}'.repeat(127)}`);
  await expect.poll(() => actor.requests.length).toBe(2);
  expect(await project.json('events')).toHaveLength(2);
});

test("/api and the metrics answer in OrgLoop 0.7.9's shapes, behind a token", async () => {
  const [actor, metricsPort] = [await startServer(), await freePort()];
  const project = await createProject(wiring(actor.url, { metadata: { name: 'acme' } }), {
    ORGLOOP_METRICS_PORT: String(metricsPort),
  });
  await project.apply();
  const { body } = await project.post('in', { n: 1 });
  await expect
    .poll(async () => (await get(`http://127.0.0.1:${metricsPort}/metrics`)).text)
    .toContain('orgloop_events_routed_total{route="main",connector="agent"} 1');
  const api = (path) => get(`${project.url}/api/${path}`, project.daemon().api_token);

  expect((await get(`${project.url}/api/status`)).status).toBe(401);
  expect((await api('status')).body).toMatchObject({
    health: 'ok',
    running: true,
    http_port: project.port,
    modules: [{ name: 'acme', routes: 1 }],
    sources: [{ id: 'in', event_count: 1 }],
  });
  expect((await api('sources')).body).toMatchObject([{ id: 'in', module: 'acme', type: 'webhook', status: 'healthy' }]);
  expect((await api('routes')).body).toMatchObject([
    { name: 'main', when: { source: 'in' }, actor: 'agent', fire_count: 1 },
  ]);
  expect((await api('events?route=main&limit=5')).body).toMatchObject([
    { event_id: body.event_id, matched_routes: ['main'], actors: ['agent'] },
  ]);
  expect((await api('events?to=2001-01-01')).body).toEqual([]);
  expect((await api('metrics')).text).toContain('orgloop_connected_sources 1');
  expect((await api('inbox/list')).body).toEqual({ sessions: [] });
  expect((await api('inbox/drain?session_key=a')).status).toBe(403);
  expect(await project.json('status')).toMatchObject({
    running: true,
    httpPort: project.port,
    modules: [{ name: 'acme', health: [{ sourceId: 'in', totalEventsEmitted: 1 }] }],
  });
});

test('off loopback, a source needs a secret or "public", and the control listener needs TLS', async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url));
  const refused = async (env) => (await project.spawn(['apply', '--auto-approve'], { env }).done).stderr;
  expect(await refused({ ORGLOOP_HOST: '0.0.0.0' })).toMatch(/source\.in: anyone who can reach.*public: true/);
  expect(await refused({ ORGLOOP_CONTROL_ADDR: `0.0.0.0:${await freePort()}` })).toContain('ORGLOOP_TLS_CERT');
  const taken = await startServer();
  expect(await refused({ ORGLOOP_PORT: String(taken.port) })).toContain('another program is using that port');
  expect(await project.json('status')).toMatchObject({ running: false });
});

test('another machine plans, applies and looks over TLS, as far as its token allows', async () => {
  const [actor, port] = [await startServer(), await freePort()];
  const server = await createProject(wiring(actor.url), {
    ORGLOOP_CONTROL_ADDR: `127.0.0.1:${port}`,
    ORGLOOP_TLS_CERT: 'cert.pem',
    ORGLOOP_TLS_KEY: 'key.pem',
  });
  server.write(await certificateFor('127.0.0.1'));
  await server.apply();
  const [reader, applier] = [
    await server.json('token', 'create', 'look'),
    await server.json('token', 'create', 'ci', '--role', 'apply'),
  ];
  const remote = (token) => ({
    ORGLOOP_URL: `https://127.0.0.1:${port}`,
    ORGLOOP_TOKEN: token,
    NODE_EXTRA_CA_CERTS: join(server.dir, 'cert.pem'),
  });

  const edited = wiring(actor.url, { route: { when: { source: 'in', filter: { 'payload.n': 2 } } } });
  const [asReader, asApplier, bare] = [
    await createProject(edited, remote(reader.token)),
    await createProject(edited, remote(applier.token)),
    await createProject({}, remote(applier.token)),
  ];
  expect((await asReader.json('plan')).summary).toMatchObject({ change: 1 });
  expect((await asReader.run('apply', '--auto-approve')).stderr).toContain('may only read');
  await asApplier.apply();
  for (const n of [1, 2])
    expect((await bare.spawn(['emit', 'in'], { input: JSON.stringify({ n }) }).done).code).toBe(0);
  await expect.poll(() => numbersAt(actor)).toEqual([2]);
  expect((await bare.ok('history')).stdout).toContain('(token ci)');
  expect((await bare.ok('logs', '--result', 'no_match')).stdout).toContain('route.no_match');

  await server.ok('token', 'revoke', 'look');
  expect((await asReader.run('status')).stderr).toContain('does not accept this token');
  expect(storedBytes(server)).not.toContain(applier.token);
});

test('a secret arrives byte for byte, and is in no output and no stored file', async () => {
  const [secret, literal] = ['>a: "b" #c\\C$&', 'written-in-the-yaml-4471'];
  const actor = await startServer(({ headers }) => ({
    status: 401,
    body: `bad token ${headers['x-api-key']} ${headers.authorization}`,
  }));
  const config = { headers: { 'X-Api-Key': '${API_KEY}' }, auth: { type: 'bearer', token: literal } };
  const project = await createProject({
    ...wiring(actor.url, {
      actor: { config },
      route: { transforms: [{ ref: 'leaky' }] },
      transforms: [{ name: 'leaky', type: 'script', script: 'leaky.sh' }],
      loggers: [
        { name: 'file', type: 'file', config: { path: '.orgloop/audit.log' } },
        { name: 'console', type: 'console' },
      ],
    }),
    'leaky.sh': '#!/bin/sh\nprintf "%s" "$API_KEY" >&2\nexit 3\n',
    '.env': `export API_KEY='${secret}' # the actor's\n`,
  });
  let printed = (await project.ok('plan', '--out', 'saved.json')).all + (await project.apply()).all;
  const { body } = await project.post('in', { n: 1 });
  await expect.poll(async () => (await project.json('queue'))[0]?.reason).toContain('bad token');
  expect(actor.requests[0].headers).toMatchObject({ 'x-api-key': secret, authorization: `Bearer ${literal}` });

  for (const command of [
    'validate',
    'plan',
    'routes',
    'env',
    'status',
    'queue',
    'logs',
    'history',
    `events show ${body.event_id}`,
  ]) {
    for (const format of [[], ['--json']]) printed += (await project.run(...command.split(' '), ...format)).all;
  }
  await project.ok('stop');
  printed += project.read('saved.json');
  for (const value of [secret, JSON.stringify(secret).slice(1, -1), literal]) {
    expect(printed).not.toContain(value);
    expect(storedBytes(project)).not.toContain(value);
  }
  expect(statSync(join(project.dir, '.orgloop')).mode & 0o077).toBe(0);

  actor.respond = () => 200;
  project.write({ 'orgloop.yaml': 'not: [yaml' });
  await project.ok('start', '--resume', '--daemon');
  await project.ok('queue', 'retry', '--all');
  await expect.poll(() => numbersAt(actor)).toEqual([1]);
  expect(actor.requests.at(-1).headers.authorization).toBe(`Bearer ${literal}`);
});

function storedBytes({ dir }) {
  const entries = readdirSync(join(dir, '.orgloop'), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return entries.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join('\n');
}
