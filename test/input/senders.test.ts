import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { hooks } from '../../src/plugins/hooks';
import { brief, compile, valid } from '../compiler/support';
import { startServer } from '../support/http';
import { createPlugin } from '../support/plugin';
import { createProject } from '../support/project';
import { range, wiring } from '../support/wiring';

const MB = 1024 * 1024;
const hmac = (secret, body, encoding = 'hex') => createHmac('sha256', secret).update(body).digest(encoding);
const signed = (secret, body) => ({ 'x-signature': `sha256=${hmac(secret, body)}` });

test('what real senders send arrives as they meant it', async () => {
  const actor = await startServer();
  const namespaces = {
    jira: { secret: '${NEW}' },
    alerts: { preset: 'bearer', secret: '${NEW}', event_type_field: 'status' },
    forms: { secret: '${NEW}', signature: { header: 'Form-Signature', encoding: 'base64' } },
  };
  const project = await createProject({
    ...wiring(actor.url, {
      sources: [
        { id: 'in', connector: 'webhook' },
        { id: 'signed', connector: 'webhook', config: { secret: ['${NEW}', '${OLD:-}'] } },
        { id: 'hooks', connector: 'hooks', config: { namespaces } },
      ],
      route: { when: { source: ['in', 'signed', 'hooks'] } },
    }),
    '.env': 'NEW=new-secret\nOLD=old-secret\n',
  });
  await project.apply();
  const expected = [];
  async function taken(target, body, headers, ...events) {
    const reply = await project.post(target, body, headers);
    expect(reply.status, reply.text).toBe(200);
    expected.push(...events);
    return reply.body;
  }
  const statusOf = async (...request) => (await project.post(...request)).status;
  const body = '{"type":"a"}';
  const plain = ['a', { type: 'a' }];

  const head = async (path) => (await fetch(project.url + path, { method: 'HEAD' })).status;
  expect(await Promise.all(['/webhook/signed', '/hooks/trello', '/webhook/none'].map(head))).toEqual([200, 200, 404]);

  for (const [encoding, compress] of Object.entries({ gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync })) {
    await taken('in', compress(body), { 'content-encoding': encoding }, plain);
    expect(await statusOf('in', compress(body).subarray(0, -5), { 'content-encoding': encoding })).toBe(400);
  }
  expect(await statusOf('in', body, { 'content-encoding': 'compress' })).toBe(415);
  const gzip = { 'content-encoding': 'gzip' };
  for (const bytes of [body, gzipSync(body)]) {
    await taken('signed', gzipSync(body), { ...gzip, ...signed('new-secret', bytes) }, plain);
  }

  const lines = '\ufeff{"type":"b"}\r\n\r\n{"type":"c"}\r';
  const ndjson = { ...gzip, 'content-type': 'application/x-ndjson', 'idempotency-key': 'batch-1' };
  const first = await taken('in', gzipSync(lines), ndjson, ['b', { type: 'b' }], ['c', { type: 'c' }]);
  expect(new Set(first.event_ids).size).toBe(2);
  expect(await taken('in', gzipSync(lines), ndjson)).toEqual(first);
  await taken('/hooks/logs', gzipSync(lines), ndjson, ['logs.b', { type: 'b' }], ['logs.c', { type: 'c' }]);

  const form = (charset) => ({ 'content-type': `application/x-www-form-urlencoded; charset=${charset}` });
  await taken('/hooks/old', 'who=Zo%EB', form('ISO-8859-1'), ['old.event', { who: 'Zoë' }]);
  await taken('/hooks/old', 'who=%93%FA', form('Shift_JIS'), ['old.event', { who: '日' }]);
  const parts = '--x\r\nContent-Disposition: form-data; name=note\r\n\r\nhi\r\n--x--\r\n';
  const multipart = { 'content-type': 'multipart/form-data; boundary="x"' };
  const ownScheme = { ...multipart, 'form-signature': hmac('new-secret', parts, 'base64') };
  await taken('/hooks/forms', parts, ownScheme, ['forms.event', { note: 'hi' }]);
  expect(await statusOf('/hooks/forms', body, signed('new-secret', body))).toBe(401);

  const issue = '{"webhookEvent":"jira:issue_created"}';
  const atlassian = { 'x-hub-signature': `sha256=${hmac('new-secret', issue)}` };
  await taken('/hooks/jira', issue, atlassian, ['jira.issue_created', JSON.parse(issue)]);
  const origin = { origin: 'https://sender.example' };
  const alert = { status: 'firing' };
  await taken('/hooks/alerts', alert, { ...origin, authorization: 'Bearer new-secret' }, ['alerts.firing', alert]);
  await taken('signed', body, { ...origin, ...signed('old-secret', body) }, plain);
  expect(await statusOf('signed', body, origin)).toBe(401);
  for (const target of ['in', '/hooks/open', '/api/status']) {
    expect(await statusOf(target, body, { ...origin, ...signed('new-secret', body) })).toBe(403);
  }

  project.write({ '.env': 'NEW=new-secret\n' });
  await project.ok('env', 'reload');
  expect(await statusOf('signed', body, signed('old-secret', body))).toBe(401);
  expect(await statusOf('signed', body, signed('', body))).toBe(401);
  await taken('signed', body, signed('new-secret', body), plain);

  const arrived = () => actor.accepted().map(({ event }) => [event.provenance.platform_event, event.payload]);
  const sorted = (events) => events.map((each) => JSON.stringify(each)).sort();
  await expect.poll(() => sorted(arrived())).toEqual(sorted(expected));
});

test('compressed bodies that would expand to gigabytes are refused under a memory cap', async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url), { NODE_OPTIONS: '--max-old-space-size=256' });
  await project.apply();
  // A gzip stream may have many members. This one is 1 MB, and would expand to 1 GB.
  const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(MB, ' '))));
  const gzip = { 'content-encoding': 'gzip' };
  const replies = await Promise.all(range(20).map(() => project.post('in', bomb, gzip)));
  expect(new Set(replies.map(({ status, body }) => `${status} ${body.error}`))).toEqual(
    new Set(['413 Expanded, the body is larger than the limit of 25MB']),
  );
  if (process.platform === 'linux') {
    const peakKb = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${project.daemon().pid}/status`, 'utf8'))[1];
    expect(Number(peakKb) * 1024).toBeLessThan(400 * MB);
  }
  const padded = (size) => gzipSync('{}'.padEnd(size));
  expect((await project.post('in', padded(25 * MB + 1), gzip)).status).toBe(413);
  expect((await project.post('in', padded(25 * MB), gzip)).status).toBe(200);
});

test('a scheme without a secret is an error, since it would check nothing', async () => {
  const compilation = await compile({
    'orgloop.yaml': `sources:
  - { id: a, connector: webhook, config: { preset: bearer } }
  - { id: b, connector: hooks, config: { namespaces: { n: { signature: { header: X-A } } } } }
  - { id: c, connector: webhook, config: { secret: [] } }
`,
  });
  expect(brief(compilation).map((line) => line.replace('orgloop.yaml:', ''))).toEqual([
    '2 missing-secret',
    '3 missing-secret',
    expect.stringMatching(/^4 /),
  ]);
});

test('each secret of a list is kept out of the graph', async () => {
  const source = { id: 'a', connector: 'webhook', config: { secret: ['first-secret', 'second-secret'] } };
  const { graph, diagnostics, literals } = await valid({ 'orgloop.yaml': { sources: [source] } });
  expect(JSON.stringify([graph, diagnostics])).not.toMatch(/(first|second)-secret/);
  expect(Object.values(literals)).toEqual(source.config.secret);
});

test('a namespace named jira takes that preset only with an apply, whose plan shows it', async () => {
  const config = { namespaces: { jira: { secret: '${A}' }, grafana: null, shopify: { preset: 'default' } } };
  const { graph } = await valid({ 'orgloop.yaml': { sources: [{ id: 'a', connector: 'hooks', config }] } });
  const presets = Object.values(graph.nodes['source.a'].config.namespaces).map(({ preset }) => preset);
  expect(presets).toEqual(['grafana', 'jira', 'default']);

  const stored = await createPlugin(hooks, { namespaces: { jira: { secret: 'key' } } });
  const request = { path: ['jira'], headers: signed('key', '{}'), body: Buffer.from('{}') };
  expect(await stored.plugin.receive(request)).toMatchObject({ verified: true });
});
