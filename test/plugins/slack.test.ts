import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { WebClient } from '@slack/web-api';
import { expect, test } from 'vitest';
import { slack } from '../../src/plugins/slack';
import { startSlack } from '../fakes/slack';
import { anEvent, createPlugin, problemsOf } from '../support/plugin';
import { createProject, ROOT, scratchDir, writeFiles } from '../support/project';
import { anAttempt, aWake } from '../support/wake';

async function deliver(config, events = [anEvent({ title: 'Hi' })], more = {}) {
  const { plugin } = await createPlugin(slack, config);
  return plugin.deliver(aWake(events, more), anAttempt());
}

test("a route's own mentions ping, and an event's never do", async () => {
  const fake = await startSlack();
  const webhook_url = fake.webhook('alerts');
  const event = anEvent({ title: '<!channel> & <@U1>', url: '!here|click' });
  await deliver({ webhook_url, text: '<@U9> <{{payload.url}}|{{payload.title}}>' }, [event]);
  await deliver({ webhook_url }, [event], {
    prompt: '<!channel>',
    rawConfig: { launch_prompt: 'See {{payload.title}}' },
  });
  const escaped = '&lt;!channel&gt; &amp; &lt;@U1&gt;';
  expect(fake.messages).toMatchObject([
    { text: `<@U9> <%21here%7Cclick|${escaped}>`, pings: ['<@U9>'], unfurl_links: false },
    { text: `See ${escaped}\n*resource.changed* from inbound: ${escaped} !here|click`, pings: [] },
  ]);
});

test('a batch is one message, which says how many events did not fit', async () => {
  const fake = await startSlack();
  const events = Array.from({ length: 500 }, (_, n) => anEvent({ n, filler: 'x'.repeat(96) }));
  await deliver({ webhook_url: fake.webhook('alerts'), text: '{{payload.n}} {{payload.filler}}' }, events);
  const lines = fake.messages[0].text.split('\n');
  expect(lines.at(-1)).toMatch(`…and ${500 - (lines.length - 1)} more events`);
  expect(lines.slice(0, -1).map((line) => Number.parseInt(line, 10))).toEqual([...Array(lines.length - 1).keys()]);
});

test('each failure is final or not, as its cause is', async () => {
  const fake = await startSlack();
  const bot = (channel, token = fake.token) => deliver({ base_url: fake.api, token, channel });
  expect(await bot('old')).toEqual({ status: 'rejected', reason: 'Slack answered is_archived' });
  expect(await bot('private')).toMatchObject({
    status: 'retry',
    reason: expect.stringMatching(/channel_not_found.*invite the bot/),
  });
  expect(await bot('lobby')).toMatchObject({ status: 'retry', reason: expect.stringContaining('invite the bot') });
  expect(await bot('alerts', 'xoxb-bad')).toMatchObject({ status: 'retry', reason: 'Slack answered invalid_auth' });
  expect(await deliver({ webhook_url: fake.webhook('old') })).toEqual({
    status: 'rejected',
    reason: 'HTTP 410: channel_is_archived',
  });
  const elsewhere = { rawConfig: { channel: 'private' } };
  expect(await deliver({ webhook_url: fake.webhook('alerts') }, undefined, elsewhere)).toMatchObject({
    status: 'rejected',
  });
  fake.limited = 1;
  expect(await bot('alerts')).toMatchObject({ status: 'retry', retryAfterMs: 1000 });
  expect(fake.messages).toEqual([]);
  expect(await problemsOf(slack, { token: 'x' })).toMatchObject([{ message: '"channel" is required with a token' }]);
});

test('an expired token is renewed, and the probe names the bot without posting', async () => {
  const fake = Object.assign(await startSlack(), { token: 'xx' });
  const config = { base_url: fake.api, channel: 'alerts', token_command: 'printf x >> token; cat token' };
  const { plugin } = await createPlugin(slack, config);
  expect(await plugin.probe({ signal: new AbortController().signal, offline: false })).toMatchObject([
    { status: 'ok', identity: 'loop in Acme', scopes: ['chat:write'] },
  ]);
  expect(fake.messages).toEqual([]);
});

test('through the daemon, one key is one thread, across a 429 and a restart', async () => {
  const fake = await startSlack();
  const project = await createProject(
    {
      'orgloop.yaml': {
        sources: [{ id: 'in', connector: 'webhook' }],
        actors: [
          {
            id: 'chat',
            connector: 'slack',
            config: { base_url: fake.api, token: '${SLACK_TOKEN}', channel: 'alerts' },
          },
        ],
        routes: [
          {
            name: 'tell',
            when: { source: 'in' },
            then: { actor: 'chat', config: { text: 'PR {{payload.pr}}', thread_key: '{{payload.pr}}' } },
          },
        ],
      },
    },
    { SLACK_TOKEN: fake.token },
  );
  await project.apply();
  fake.limited = 1;
  await Promise.all([1, 1, 2, 1].map((pr) => project.post('in', { pr })));
  await expect.poll(() => fake.messages.length).toBe(4);
  await project.ok('stop');
  await project.apply();
  await project.post('in', { pr: 1 });
  await expect.poll(() => fake.messages.length).toBe(5);
  const [first, ...replies] = fake.messages.filter(({ text }) => text === 'PR 1');
  expect(replies.map(({ thread_ts }) => thread_ts)).toEqual([first.ts, first.ts, first.ts]);
  expect(fake.messages.filter(({ thread_ts }) => !thread_ts)).toHaveLength(2);
});

test("Slack's own client understands the fake, and what we exchange with it fits Slack's published types", async () => {
  const fake = await startSlack();
  const config = { base_url: fake.api, token: fake.token, channel: 'alerts' };
  await deliver(config, undefined, { config: { thread_ts: '1.2' } });
  await deliver({ ...config, channel: 'old' });
  const { plugin } = await createPlugin(slack, config);
  await plugin.probe({ signal: new AbortController().signal, offline: false });
  const names = { '/api/chat.postMessage': 'ChatPostMessage', '/api/auth.test': 'AuthTest' };
  const claims = fake.traffic.flatMap(({ request: { url, text }, reply }) => [
    `(${text}) satisfies Slack.${names[url]}Arguments;`,
    `(${JSON.stringify(reply.body)}) satisfies Slack.${names[url]}Response;`,
  ]);
  expect(claims).toHaveLength(6);
  const dir = scratchDir();
  writeFiles(dir, {
    'traffic.ts': `import type * as Slack from '${ROOT}/node_modules/@slack/web-api/dist/index.js';
${claims.join('\n')}
// @ts-expect-error The types do refuse what Slack does not know.
({ channel: 'a', text: 'b', thread: '1.2' }) satisfies Slack.ChatPostMessageArguments;`,
  });
  const options = '--noEmit --strict --skipLibCheck --module nodenext traffic.ts'.split(' ');
  const checked = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), options, { cwd: dir, encoding: 'utf8' });
  expect([checked.status, checked.stdout]).toEqual([0, '']);

  const client = new WebClient(fake.token, {
    slackApiUrl: fake.api,
    rejectRateLimitedCalls: true,
    retryConfig: { retries: 0 },
  });
  const post = (channel) => client.chat.postMessage({ channel, text: 'Hi' });
  expect(await post('alerts')).toMatchObject({ ok: true, response_metadata: {} });
  expect(await client.auth.test()).toMatchObject({ response_metadata: { scopes: ['chat:write'] } });
  await expect(post('lobby')).rejects.toMatchObject({ data: { error: 'not_in_channel' } });
  fake.limited = 1;
  await expect(post('alerts')).rejects.toMatchObject({ retryAfter: 1 });
});
