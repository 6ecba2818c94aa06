import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentCtl } from '../../src/plugins/agent-ctl';
import { gog } from '../../src/plugins/gog';
import { createPlugin } from '../support/plugin';
import { scratchDir, writeFiles } from '../support/project';

/** Each poll is made by a new instance from the stored cursor, as after a restart. */
function poller(definition, config, files) {
  const projectDir = scratchDir();
  const env = () => ({ PATH: `${projectDir}:${process.env.PATH}`, HOME: projectDir });
  writeFiles(projectDir, files);
  let cursor: unknown;
  return async (world, { crashes = false } = {}) => {
    writeFiles(projectDir, { 'world.json': JSON.stringify(world) });
    const { plugin } = await createPlugin(definition, config, { projectDir, env });
    const result = await plugin.poll(cursor, new AbortController().signal);
    if (crashes) return { events: [] };
    cursor = JSON.parse(JSON.stringify(result.cursor));
    return result;
  };
}

test('agent-ctl emits each change once, through restarts and failed calls', async () => {
  const poll = poller(agentCtl, {}, { 'agent-ctl': '#!/bin/sh\n[ "$*" = "list --json" ] && cat world.json\n' });
  const listing = (statuses) => Object.entries(statuses).map(([id, status]) => ({ id, status, adapter: 'Claude' }));
  const changes = async (statuses) =>
    (await poll(listing(statuses))).events.map(({ payload }) => `${payload.session_id} ${payload.action}`);

  expect(await changes({ old: 'stopped', a: 'running', b: 'idle' })).toEqual([
    'a session.started',
    'b session.started',
  ]);
  await expect(poll({ error: 'locked' })).rejects.toThrow('did not print a list');
  expect(await changes({ a: 'idle', b: 'running', c: 'error' })).toEqual([
    'a session.idle',
    'b session.active',
    'c session.error',
  ]);
  expect((await poll(listing({ a: 'idle' }))).events).toMatchObject([
    {
      type: 'actor.stopped',
      payload: { session: { id: 'b', harness: 'claude-code' }, lifecycle: { outcome: 'unknown' } },
    },
  ]);
});

// Prints what gog does: summaries from a search, newest first and in pages, and the API's message from `get`.
const GOG = `#!${process.execPath}
const [, , , verb, id, query, ...rest] = process.argv;
const flag = (name) => (rest.includes(name) ? Number(rest[rest.indexOf(name) + 1]) : 0);
const { mail, broken } = require('./world.json');
if (broken === id) { console.error('token expired'); process.exit(4); }
if (verb === 'get') {
  const headers = [{ name: 'From', value: '"Doe, J <boss@x.org>" <j@x.org>' }, { name: 'CC', value: 'a@x.org, B <b@x.org>' }];
  const parts = [{ mimeType: 'text/plain', body: { data: Buffer.from('Héllo?').toString('base64url') } }];
  console.log(JSON.stringify({ message: { id, threadId: 't', labelIds: ['INBOX'], payload: { headers, parts } } }));
} else {
  const after = Math.max(0, ...[...query.matchAll(/after:(\\d+)/g)].map(([, seconds]) => Number(seconds)));
  const found = mail.filter(({ old }) => !old || after === 0).reverse();
  const end = flag('--page') + Math.min(flag('--max'), 3);
  console.log(JSON.stringify({ messages: found.slice(flag('--page'), end), nextPageToken: end < found.length ? String(end) : '' }));
}
`;
const idsOf = ({ events }) => events.map(({ payload }) => payload.message_id).join(' ');
const messages = (ids, more = {}) => ids.split(' ').map((id) => ({ id, labels: ['INBOX'], ...more }));

test('gog emits a burst whole and in order, after what OrgLoop 0.7.9 had seen, and shows failures', async () => {
  const config = { account: 'me@x.org', query: 'is:unread', max_per_poll: 2, fetch_body: true, cache_dir: 'cache' };
  const poll = poller(gog, config, { gog: GOG, 'cache/gog-seen-ids.json': '["o2"]' });
  const old = messages('o1 o2 o3', { old: true });
  const first = await poll({ mail: old });
  expect(first.events).toMatchObject([
    {
      provenance: { author: 'j@x.org', platform_event: 'email.received' },
      payload: {
        ...{ message_id: 'o3', body_text: 'Héllo?', from: { name: 'Doe, J <boss@x.org>', email: 'j@x.org' } },
        cc: [{ email: 'a@x.org' }, { name: 'B', email: 'b@x.org' }],
      },
    },
  ]);
  const mail = [...old, ...messages('a b c d e')];
  await expect(poll({ mail, broken: 'search' })).rejects.toThrow('gog exited with 4: token expired');
  const polls = [await poll({ mail, broken: 'b' }), await poll({ mail }), await poll({ mail }), await poll({ mail })];
  expect(polls.map(idsOf)).toEqual(['a', 'b c', 'd e', '']);
  expect(polls.map(({ problem, nextAt }) => [!!problem, !!nextAt]).join(' ')).toBe(
    'true,false false,true false,false false,false',
  );
});

test('gog with no query emits new mail and changes of label', async () => {
  const poll = poller(gog, { account: 'me@x.org' }, { gog: GOG });
  expect(idsOf(await poll({ mail: [...messages('o', { old: true }), ...messages('a')] }))).toBe('a');
  expect((await poll({ mail: messages('a', { labels: ['STARRED'] }) })).events).toMatchObject([
    { payload: { message_id: 'a', labels_added: ['STARRED'], labels_removed: ['INBOX'] } },
  ]);
});

const FAULTS = fc.constantFrom('none', 'none', 'failure', 'crash');

test('under random changes, failures and crashes, agent-ctl starts and ends each session once', async () => {
  const step = fc.record({
    starts: fc.nat(2),
    idles: fc.boolean(),
    end: fc.constantFrom('', 'stopped', 'error', 'gone'),
    fault: FAULTS,
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 12 }), async (steps) => {
    const poll = poller(agentCtl, {}, { 'agent-ctl': '#!/bin/sh\ncat world.json\n' });
    const [sessions, events] = [[], []];
    const live = () => sessions.filter(({ status }) => status === 'running' || status === 'idle');
    const look = async (fault) => {
      if (fault === 'failure') return expect(poll({ error: 'locked' })).rejects.toThrow();
      const listed = sessions.filter(({ status }) => status !== 'gone');
      events.push(...(await poll(listed, { crashes: fault === 'crash' })).events);
      if (fault === 'none') for (const session of live()) session.seen = true;
    };
    await look('none');
    for (const { starts, idles, end, fault } of steps) {
      // A listing cannot tell of a session that came and went between two of them.
      const oldest = live().find(({ seen }) => seen);
      if (oldest && end) oldest.status = end;
      for (const session of live()) session.status = idles ? 'idle' : 'running';
      for (let n = 0; n < starts; n++) sessions.push({ id: `s${sessions.length}`, status: 'running' });
      await look(fault);
    }
    await look('none');
    for (const { id, status } of sessions) {
      const phases = events.flatMap(({ payload }) => (payload.session_id === id ? payload.lifecycle.phase : []));
      const ending = { stopped: ['stopped'], gone: ['stopped'], error: ['failed'] }[status] ?? [];
      expect(phases.filter((phase) => phase !== 'active')).toEqual(['started', ...ending]);
    }
  });
  await fc.assert(property, { numRuns: 10 });
});

test('under random bursts, page sizes, failures and crashes, gog emits each message once', async () => {
  const steps = fc.array(fc.record({ arrive: fc.nat(4), fault: FAULTS, whileFetching: fc.boolean() }), {
    minLength: 3,
    maxLength: 4,
  });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 4 }), steps, async (max_per_poll, steps) => {
    const poll = poller(
      gog,
      { account: 'me@x.org', query: 'is:unread', max_per_poll, cache_dir: 'cache' },
      { gog: GOG },
    );
    const [mail, emitted] = [[], []];
    const look = async (broken?, crashes = false) => {
      const result = await poll({ mail, broken }, { crashes });
      emitted.push(...result.events.map(({ payload }) => payload.message_id));
      return result;
    };
    await look();
    for (const { arrive, fault, whileFetching } of steps) {
      for (let n = 0; n < arrive; n++) mail.push(...messages(`m${mail.length}`));
      if (fault === 'failure' && !whileFetching) await expect(look('search')).rejects.toThrow();
      else await look(fault === 'failure' ? mail.at(-1)?.id : undefined, fault === 'crash');
    }
    while ((await look()).nextAt);
    expect(emitted).toEqual(mail.map(({ id }) => id));
  });
  await fc.assert(property, { numRuns: 3 });
});
