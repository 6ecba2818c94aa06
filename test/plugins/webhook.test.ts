import { sign, verify } from '@octokit/webhooks-methods';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/base/json';
import { webhookActor, webhookSource } from '../../src/plugins/webhook';
import { startServer } from '../support/http';
import { anEvent, createPlugin, problemsOf } from '../support/plugin';
import { createProject } from '../support/project';
import { anAttempt, aWake } from '../support/wake';
import { wiring } from '../support/wiring';

test('a signed event goes through the daemon once and intact, and comes out signed', async () => {
  const [awkward, signing] = ['>a: "b" #c\\C$&é', `whsec_${btoa('a signing key of 24 byte')}`];
  const sink = await startServer();
  const config = {
    url: sink.url,
    secret: '${SIGNING}',
    auth: { type: 'bearer', token: '${AWKWARD}' },
    headers: { 'X-Team': 7 },
  };
  const project = await createProject(
    {
      'orgloop.yaml': {
        sources: [
          { id: 'in', connector: '@orgloop/connector-webhook', config: { secret: '${SIGNING}', path: '/old' } },
        ],
        actors: [{ id: 'out', connector: 'webhook', config }],
        routes: [{ name: 'all', when: { source: 'in' }, then: { actor: 'out' }, with: { prompt_file: 'prompt.md' } }],
      },
      'prompt.md': 'Look.',
    },
    { AWKWARD: awkward, SIGNING: signing },
  );
  expect((await project.apply()).all).toContain('"path" is not needed');

  const post = async (body, headers = {}) =>
    project.post('in', body, { 'x-signature': await sign(signing, body), ...headers });
  const body = '\ufeff{"type": "deploy", "id": 9007199254740993}';
  const first = await post(body, { 'idempotency-key': 'k', 'content-type': 'application/x-www-form-urlencoded' });
  expect(first.body).toEqual({ ok: true, event_id: expect.any(String) });
  expect((await post(body, { 'idempotency-key': 'k' })).body).toEqual(first.body);
  expect((await project.post('in', body)).status).toBe(401);
  expect(await post('{"type":')).toMatchObject({
    status: 400,
    body: { error: expect.stringContaining('not valid JSON') },
  });

  await expect.poll(() => sink.requests.length).toBe(1);
  const [{ text, json, headers }] = sink.requests;
  expect(text).toContain('"payload":{"type":"deploy","id":9007199254740993}');
  expect(json).toEqual({ event: expect.anything(), launch_prompt: 'Look.' });
  expect(json.event.provenance).toEqual({ platform: 'webhook', platform_event: 'deploy', verified: true });
  expect(Buffer.from(headers.authorization, 'latin1').toString()).toBe(`Bearer ${awkward}`);
  expect(headers).toMatchObject({ 'x-team': '7', 'x-orgloop-wake': headers['idempotency-key'] });
  expect(await verify(signing, text, headers['x-hub-signature-256'])).toBe(true);
  expect(new Webhook(signing).verify(text, headers)).toEqual(json);
});

test('a batch adds its events, and body_template keeps types and shape', async () => {
  const sink = await startServer();
  const events = [anEvent({ n: 1 }), anEvent(parseJson('{"n": 9007199254740993, "title": "a\\"}, {{wake.id}}"}'))];
  const deliver = async (config) => {
    const { plugin } = await createPlugin(webhookActor, { url: sink.url, ...config });
    expect(await plugin.deliver(aWake(events, { batched: true }), anAttempt())).toEqual({ status: 'delivered' });
    return sink.requests.at(-1);
  };
  const { json } = await deliver({});
  expect([json.event.id, json.events.map(({ id }) => id)]).toEqual([events[1].id, events.map(({ id }) => id)]);

  const body_template = { n: '{{ event.payload.n }}', list: ['#{{event.payload.title}}', '{{event.nothing}}', true] };
  expect(
    await deliver({ body_template, method: 'PUT', auth: { type: 'basic', username: 'a', password: 'b' } }),
  ).toMatchObject({
    method: 'PUT',
    headers: { authorization: `Basic ${btoa('a:b')}` },
    text: '{"n":9007199254740993,"list":["#a\\"}, {{wake.id}}","",true]}',
  });
  // The template has no {{events}}, so each event went in a request of its own.
  const [first, second] = sink.requests.slice(-2);
  expect(first.json.n).toBe(1);
  expect(first.headers['idempotency-key']).not.toBe(second.headers['idempotency-key']);
});

test('a batch or digest to a body_template that would leave events out does not compile', async () => {
  const templates = {
    newest: '{{event.id}}',
    first: '{{events.0.id}}',
    all: '{{ events }}',
    count: '{{events.length}}',
  };
  const wakes = {
    batch: { mode: 'batch' },
    digest: { mode: 'digest' },
    single: { mode: 'batch', max_events: 1 },
    each: {},
  };
  const routes = Object.keys(templates).flatMap((actor) =>
    Object.entries(wakes).map(([name, wake]) => ({
      name: `${actor}-${name}`,
      when: { source: 'in' },
      then: { actor },
      wake,
    })),
  );
  const actors = Object.entries(templates).map(([id, text]) => ({
    id,
    connector: 'webhook',
    config: { url: 'http://127.0.0.1:9', body_template: { text } },
  }));
  const project = await createProject(wiring('', { actors, routes }));
  const { code, all } = await project.run('validate');
  expect(code).toBe(2);
  expect(all.match(/body_template has no \{\{events\}\}/g)).toHaveLength(4);
});

test('a token from a command is renewed after a 401', async () => {
  const sink = await startServer(({ headers }) => (headers.authorization === 'Bearer xx' ? 200 : 401));
  const auth = { type: 'bearer', token_command: 'printf x >> token; cat token' };
  const { plugin } = await createPlugin(webhookActor, { url: sink.url, auth });
  expect(await plugin.deliver(aWake([anEvent()]), anAttempt())).toEqual({ status: 'delivered' });
  expect(sink.requests.map(({ status }) => status)).toEqual([401, 200]);
});

test('what could never be sent is found before an apply', async () => {
  const problems = await problemsOf(webhookActor, {
    url: 'https://example.com',
    headers: { 'Bad Name': 'x', 'X-Note': 'a\nb', 'Content-Length': 3 },
    auth: { type: 'bearer' },
    body_template: { a: ['{{payload.n}}'], b: '{{event' },
  });
  expect(problems.map(({ path, severity = 'error' }) => `${severity} ${path.join('.')}`)).toEqual([
    'error headers.Bad Name',
    'error headers.X-Note',
    'error headers.Content-Length',
    'warning auth',
    'warning body_template.a.0',
    'error body_template.b',
  ]);
  expect(await problemsOf(webhookSource, { secret: '' })).toMatchObject([{ path: ['secret'] }]);
});
