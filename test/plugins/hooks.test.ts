import { createHmac } from 'node:crypto';
import { sign } from '@octokit/webhooks-methods';
import { CloudEvent, HTTP } from 'cloudevents';
import { expect, test } from 'vitest';
import { hooks } from '../../src/plugins/hooks';
import { startServer } from '../support/http';
import { createPlugin } from '../support/plugin';
import { createProject } from '../support/project';

const FORM = 'application/x-www-form-urlencoded';

const NDJSON = 'application/x-ndjson';
const OCTETS = 'Content-Type: application/octet-stream\r\n';
const field = (name, value, type = '') => `${type}Content-Disposition: form-data; name=${name}\r\n\r\n${value}\r\n`;
const multipart = (parts) => Buffer.from(`${parts.map((part) => `--x\r\n${part}`).join('')}--x--\r\n`, 'latin1');

async function receive(body, headers, path = ['relay']) {
  const { plugin } = await createPlugin(hooks);
  return plugin.receive({ path, query: new URLSearchParams(), headers, body: Buffer.from(body) });
}

test.each([
  ['application/json', '\ufeff{"a": 1}', { a: 1 }],
  [FORM, '{"a": "b=c&d"}', { a: 'b=c&d' }],
  [
    FORM,
    'name=Zo%C3%AB+K&tag=a&tag=b&__proto__=x',
    JSON.parse('{"name": "Zoë K", "tag": ["a", "b"], "__proto__": "x"}'),
  ],
  [FORM, 'the build passed', { text: 'the build passed' }],
  ['text/plain', '[warn] disk is full', { text: '[warn] disk is full' }],
  ['text/plain; charset=iso-8859-1', Buffer.from('Zoë', 'latin1'), { text: 'Zoë' }],
  [`${FORM}; charset=ISO-8859-1`, 'who=Zo%EB&%E9t%E9=100%&a+b=%2B', { who: 'Zoë', été: '100%', 'a b': '+' }],
  [`${FORM};charset="Shift_JIS"`, 'a=%93%FA%96%7B', { a: '日本' }],
  ['text/plain; charset=windows-1252', Buffer.from([0x80, 0x93, 0x94]), { text: '€“”' }],
  ['text/plain; charset=euc-kr', Buffer.from([0x8c, 0x63]), { text: '똠' }],
  ['text/plain; charset=iso-8859-16', Buffer.from([0xba]), { text: 'ș' }],
  ['application/json; charset=utf-16', Buffer.from('\ufeff{"a":"ë"}', 'utf16le').swap16(), { a: 'ë' }],
  ['application/json; charset=utf-16', Buffer.from('\ufeff{"a":"ë"}', 'utf16le'), { a: 'ë' }],
  // As .NET writes it: a quoted boundary, names without quotes, and a charset for each part.
  [
    'multipart/form-data; boundary="x"',
    multipart([
      field('note', 'Zo\xc3\xab', 'Content-Type: text/plain; charset=utf-8\r\n'),
      field('price', '\x805', 'Content-Type: text/plain; charset=windows-1252\r\n'),
      field(`f; filename="=?utf-8?B?w6k=?="; filename*=utf-8''%C3%A9`, '\xff\xfe'),
      field('blank', ''),
    ]),
    { note: 'Zoë', price: '€5', f: { filename: 'é', content_type: 'text/plain', size: 2 }, blank: '' },
  ],
  // Only a filename makes a file. A browser sends an empty one when no file was chosen.
  [
    'multipart/form-data; boundary=x',
    multipart([field('log', 'Zo\xc3\xab', OCTETS), field('f; filename=""', '', OCTETS)]),
    { log: 'Zoë', f: { filename: '', content_type: 'application/octet-stream', size: 0 } },
  ],
  [undefined, '', {}],
  [
    'multipart/form-data; boundary=x',
    '--x\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--x\r\nContent-Disposition: form-data; name="f"; filename="f.txt"\r\nContent-Type: text/plain\r\n\r\nabc\r\n--x--\r\n',
    { a: '1', f: { filename: 'f.txt', content_type: 'text/plain', size: 3 } },
  ],
])('reads %s: %j', async (type, body, payload) => {
  const { events } = await receive(body, { 'content-type': type });
  expect(events).toEqual([
    { provenance: { platform: 'hooks', platform_event: 'relay.event', namespace: 'relay' }, payload },
  ]);
});

test.each([
  [{ 'content-type': 'application/json' }, '{"a":', 'not valid JSON'],
  [{ 'content-type': 'application/json' }, Buffer.from([34, 255, 34]), 'not UTF-8'],
  [{ 'content-type': FORM }, '{"a":', 'not valid JSON'],
  [{ 'content-type': FORM }, 'who=Zo%EB', 'not UTF-8 text: name its charset'],
  [{ 'content-type': 'text/plain; charset=klingon' }, 'x', 'No charset is named "klingon"'],
  [{ 'content-type': 'text/plain; charset=shift_jis' }, Buffer.from([0x82]), 'not shift_jis text'],
  [{ 'content-type': 'multipart/form-data; boundary=x' }, `--x\r\n${field('a', '1')}`, 'not a valid multipart form'],
  [
    { 'content-type': 'multipart/form-data; boundary=x' },
    multipart(Array(10_001).fill(field('a', '1'))),
    '10000 fields',
  ],
  [{ 'content-type': 'multipart/form-data; boundary=x' }, multipart([field('a', '\xff', OCTETS)]), 'not UTF-8 text'],
  [{ 'content-type': NDJSON }, '{"a": 1}\n\n{"a":\n', 'Line 3 is not valid JSON'],
  [{ 'content-type': NDJSON }, '1\n'.repeat(10_001), 'at most 10000 events'],
  [{ 'content-type': NDJSON }, `[${'0,'.repeat(600_000)}0]\n`.repeat(2), 'limit of 1000000 values'],
  [{ 'content-type': 'application/json' }, '{"a": 1}\n{"a": 2}\n', 'send it as application/x-ndjson'],
  [{}, '['.repeat(200), 'deeper than the limit'],
  [{ 'content-type': FORM }, 'a=1&'.repeat(10_001), 'at most 10000 fields'],
  [{ 'content-type': 'application/cloudevents+json' }, '{"specversion": "1.0"}', 'needs the attribute "id"'],
])('refuses a bad body (%#)', async (headers, body, message) => {
  await expect(receive(body, headers)).rejects.toThrow(message);
});

test('a CloudEvent is the same event in each of its three modes', async () => {
  const event = new CloudEvent({ id: '1', source: '/shop', type: 'order.paid', subject: 'o-7', data: { total: 5 } });
  const batch = {
    headers: { 'content-type': 'application/cloudevents-batch+json' },
    body: JSON.stringify([event, event.cloneWith({ source: '/till' })]),
  };
  const results = await Promise.all(
    [HTTP.binary(event), HTTP.structured(event), batch].map(({ body, headers }) => receive(body, headers)),
  );
  const events = results.flatMap((result) => result.events);
  for (const each of events) {
    expect(each).toMatchObject({ provenance: { platform_event: 'relay.order.paid', cloudevent: { subject: 'o-7' } } });
    expect(each.payload).toEqual({ total: 5 });
  }
  expect(events.map(({ deliveryId }) => deliveryId === events[0].deliveryId)).toEqual([true, true, true, false]);
});

test('a source counts as signed only when no request gets in without a signature', () => {
  const namespaces = { sentry: { secret: 's' } };
  expect(hooks.intake({ namespaces, open: true })).toEqual({ push: 'unsigned', namespaces: ['sentry', '*'] });
  expect(hooks.intake({ namespaces, open: false })).toEqual({ push: 'signed', namespaces: ['sentry'] });
  expect(hooks.intake({ namespaces: { ...namespaces, relay: null }, open: false }).push).toBe('unsigned');
  expect(hooks.intake({ open: true, secret: 's' }).push).toBe('signed');
});

test('through the daemon, nothing unsigned passes for a signed namespace', async () => {
  const sink = await startServer();
  const signed = { secret: '${HOOK_SECRET}' };
  const project = await createProject(
    {
      'orgloop.yaml': {
        sources: [
          {
            id: 'hooks',
            connector: 'hooks',
            config: { namespaces: { sentry: signed, slack: signed, github: signed, feedback: null } },
          },
        ],
        actors: [{ id: 'out', connector: 'webhook', concurrency: 1, config: { url: sink.url } }],
        routes: [{ name: 'all', when: { source: 'hooks' }, then: { actor: 'out' } }],
      },
    },
    { HOOK_SECRET: 'a shared secret' },
  );
  await project.apply();
  const hex = (text) => createHmac('sha256', 'a shared secret').update(text).digest('hex');

  const statuses = {
    401: ['/hooks/sentry', '/hooks/sentry/issue', '/hooks//sentry/', '/hooks/%73entry', '/webhook/hooks/sentry'],
    404: [
      '/hooks/Sentry',
      '/hooks/sentry.issue',
      '/hooks/sentry%2Eissue',
      '/hooks/sentry%2Fissue',
      '/hooks/sentry%20',
      '/hooks',
    ],
  };
  for (const [status, paths] of Object.entries(statuses)) {
    for (const path of paths) expect((await project.post(path, {})).status, path).toBe(Number(status));
  }

  const [challenge, time] = ['{"type": "url_verification", "challenge": "abc"}', String(Math.floor(Date.now() / 1000))];
  const slack = { 'x-slack-request-timestamp': time, 'x-slack-signature': `v0=${hex(`v0:${time}:${challenge}`)}` };
  expect((await project.post('/hooks/slack', challenge, slack)).body).toEqual({ challenge: 'abc' });

  const form = `payload=${encodeURIComponent('{"action": "opened"}')}`;
  const github = { 'content-type': FORM, 'x-hub-signature-256': await sign('a shared secret', form) };
  const issue = '{"action": "created"}';
  const sentry = { 'sentry-hook-signature': hex(issue), 'sentry-hook-resource': 'issue' };
  const key = { 'idempotency-key': 'same' };
  for (const [path, body, headers] of [
    ['/hooks/github', form, { ...github, 'x-github-event': 'ping' }],
    ['/hooks/github', form, { ...github, 'x-github-event': 'issues' }],
    ['/hooks/sentry', issue, { ...sentry, 'request-id': '1' }],
    ['/hooks/sentry', issue, { ...sentry, 'request-id': '2' }],
    ['/hooks/sentry', issue, { ...sentry, 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': 'x', 'ce-type': 'x' }],
    ['/hooks/feedback', { type: 'sentry.issue.created', provenance: { verified: true } }, key],
    ['/hooks/feedback', {}, key],
    ['/hooks/zapier/row/added', { type: 'other' }, key],
  ]) {
    expect((await project.post(path, body, headers)).status, path).toBe(200);
  }
  const seen = () => sink.accepted().map(({ event }) => [event.provenance.platform_event, event.provenance.verified]);
  await expect.poll(seen).toEqual([
    ['github.issues.opened', true],
    ['sentry.issue.created', true],
    ['feedback.sentry.issue.created', undefined],
    ['zapier.row.added', undefined],
  ]);
});

test("a sender's own kind is kept, even if it reads like an agent's tool event", async () => {
  const agent = await startServer();
  const project = await createProject({
    'orgloop.yaml': {
      sources: ['hooks', 'webhook'].map((id) => ({ id, connector: id })),
      actors: [{ id: 'agent', connector: 'webhook', config: { url: agent.url } }],
      routes: [{ name: 'all', when: { source: ['hooks', 'webhook'] }, then: { actor: 'agent' } }],
    },
  });
  await project.apply();
  await project.post('/hooks/tool/returned', {});
  await project.post('webhook', { type: 'tool.returned' });
  await expect
    .poll(() => agent.accepted().map(({ event }) => event.provenance.platform_event))
    .toEqual(['tool.returned', 'tool.returned']);
});
