import { expect, test } from 'vitest';
import { linear as polled, linearWebhook as pushed } from '../../src/plugins/linear';
import { signedDelivery, startLinear } from '../fakes/linear';
import { driveSource, kindsOf, skewedClocks } from '../support/source';

const MINUTE = 60_000;
const secret = 'hush';

async function setUp(config = {}, definition = polled) {
  const { clock, theirs } = skewedClocks();
  const linear = await startLinear({ clock: theirs });
  const base = { base_url: linear.url, team: 'ENG', api_key: linear.authorization };
  const source = await driveSource(definition, JSON.parse(JSON.stringify({ ...base, ...config })), { clock });
  async function deliverAll() {
    const results = [];
    for (const hook of linear.hooks.splice(0))
      results.push(await source.receive(signedDelivery(hook, secret, clock.now())));
    return results;
  }
  return { linear, source, clock, theirs, deliverAll };
}

test('polling and webhooks give the same event for every kind, and it is taken once', async () => {
  const { linear, source, clock, deliverAll } = await setUp({ secret });
  await source.poll();
  const acts = [
    () => linear.create('Alice'),
    (issue) => linear.update(issue, 'Bob', { state: 'In Progress', assignee: 'Carol' }),
    (issue) => linear.update(issue, 'Triage Bot', { priority: 1, labels: ['Urgent', 'Bug'] }),
    (issue) => linear.update(issue, 'Bob', { labels: ['Bug', 'Backend'], delegate: 'Coding Bot' }),
    (issue) => linear.comment(issue, 'Guest'),
  ];
  for (const act of acts) {
    clock.advance(4 * MINUTE);
    act(linear.issues[0]);
    const heard = (await deliverAll()).flatMap(({ events }) => events);
    expect((await source.poll()).events).toEqual(heard);
  }
  const by = (author, author_type) => ({ provenance: { author, author_type, issue_id: 'ENG-1' } });
  expect(source.taken).toMatchObject([
    { ...by('Alice', 'team_member'), payload: { action: 'issue_created', issue_description: '', state: 'Todo' } },
    { ...by('Bob', 'team_member'), payload: { previous_state: 'Todo', new_state: 'In Progress' } },
    { ...by('Bob', 'team_member'), payload: { previous_assignee: null, new_assignee: 'Carol' } },
    { ...by('Triage Bot', 'bot'), payload: { previous_priority: 0, new_priority: 1 } },
    { payload: { previous_labels: [], new_labels: ['Bug', 'Urgent'] } },
    { payload: { previous_labels: ['Bug', 'Urgent'], added_labels: ['Backend'], removed_labels: ['Urgent'] } },
    { payload: { old_delegate_id: null, new_delegate: 'Coding Bot' } },
    { provenance: { author_type: 'external', issue_assignee: 'Carol', issue_creator: 'Alice' } },
  ]);
  expect([...new Set(kindsOf(source.taken))].sort()).toEqual(polled.kinds({}));
  expect(kindsOf(await polled.samples()).sort()).toEqual(['agentsessionevent.created', ...polled.kinds({})]);
});

test('changes that the history leaves out or files together are still emitted once', async () => {
  const { linear, source, clock, deliverAll } = await setUp({ secret });
  await source.poll();
  const issue = linear.create('Alice');
  await source.poll();
  linear.hooks.length = 0;
  for (const [wait, changes] of [
    [MINUTE, { assignee: 'Bob' }],
    [5 * MINUTE, { state: 'Doing' }],
    [20_000, { priority: 2 }],
  ]) {
    clock.advance(wait);
    linear.update(issue, 'Alice', changes);
    expect((await source.poll()).events).toHaveLength(1);
    await deliverAll();
  }
  expect(issue.history).toHaveLength(1);
  expect(kindsOf(source.taken)).toEqual([
    'issue.created',
    'issue.assignee_changed',
    'issue.state_changed',
    'issue.priority_changed',
  ]);
});

test('only the team and project count, and history needs asking for', async () => {
  const { linear, source, clock, theirs, deliverAll } = await setUp({ secret, project: 'Uploads' });
  const old = linear.create('Alice', { project: 'Uploads' });
  const checkpoint = new Date(theirs.now() - 1000).toISOString();
  linear.hooks.length = 0;
  clock.advance(10 * MINUTE);
  expect((await source.poll()).events).toEqual([]);

  linear.create('Alice', { team: 'OPS', project: 'Uploads' });
  linear.comment(linear.create('Alice'), 'Bob');
  linear.update(old, 'Bob', { state: 'Done' });
  expect(kindsOf((await source.poll()).events)).toEqual(['issue.state_changed']);
  expect((await deliverAll()).map(({ reason }) => reason)).toEqual([
    'team_mismatch',
    'project_mismatch',
    'project_mismatch',
    undefined,
  ]);

  source.cursor = source.plugin.adopt(checkpoint);
  expect((await source.poll()).events).toMatchObject([
    { payload: { state: 'Todo' } },
    { payload: { new_state: 'Done' } },
  ]);
});

test('errors are read whatever the status', async () => {
  const options = { signal: new AbortController().signal, offline: false };
  const { linear, source, clock, theirs } = await setUp();
  expect(await source.plugin.probe(options)).toMatchObject([{ status: 'ok', identity: 'Alice' }]);
  linear.limitedUntil = theirs.now() + 10 * MINUTE;
  expect(await source.poll()).toMatchObject({
    nextAt: clock.now() + 10 * MINUTE,
    problem: expect.stringContaining('rate limit'),
  });
  clock.advance(10 * MINUTE);
  linear.intercept = () => ({ body: { data: { issues: { nodes: [] } }, errors: [{ message: 'Query timed out' }] } });
  await expect(source.poll()).rejects.toThrow('Linear answered: Query timed out');
  Object.assign(linear, { intercept: undefined, authorization: 'lin_api_rotated' });
  await expect(source.poll()).rejects.toThrow('Linear refused the key: Authentication required');
  expect(await source.plugin.probe(options)).toMatchObject([{ category: 'credential', status: 'error' }]);
  await expect((await setUp({ team: 'NOPE' })).source.poll()).rejects.toThrow('Linear has no team "NOPE"');

  const oauth = await setUp({ api_key: undefined, token_command: ['echo', 'abc123'] });
  oauth.linear.authorization = 'Bearer abc123';
  expect((await oauth.source.poll()).problem).toBeUndefined();
});

test('without a key, webhooks give what they can, and stale or resent ones change nothing', async () => {
  const { linear, source, clock, deliverAll } = await setUp(
    { secret, api_key: undefined, events: ['Issue', 'Cycle'] },
    pushed,
  );
  const issue = linear.create('Alice');
  linear.update(issue, 'Bob', { state: 'Done' });
  linear.comment(issue, 'Bob');
  const cycle = {
    id: 'once',
    body: { type: 'Cycle', action: 'update', data: { id: '1' }, actor: { type: 'integration', service: 'github' } },
  };
  linear.hooks.push(cycle, cycle);
  await deliverAll();
  expect(source.taken).toMatchObject([
    { provenance: { platform_event: 'issue.created' } },
    { provenance: { author: 'Bob' }, payload: { previous_state: 'Unknown', new_state: 'Done' } },
    { provenance: { platform_event: 'cycle.update', author: 'github', author_type: 'bot' }, payload: cycle.body },
  ]);
  expect(linear.requests).toEqual([]);
  // The last retry comes after seven hours. Whatever its time and its unsigned id, it is known by its body.
  const retried = { body: { ...cycle.body, data: { id: '2' } } };
  for (const minutes of [421, 421, 0])
    await source.receive(signedDelivery(retried, secret, clock.now() - minutes * MINUTE));
  expect(source.taken.slice(3)).toMatchObject([{ payload: { data: { id: '2' } } }]);
  await expect(source.receive(signedDelivery(cycle, secret, clock.now() - 481 * MINUTE))).rejects.toMatchObject({
    status: 401,
  });
  await expect(source.receive(signedDelivery({ body: {} }, secret, clock.now()))).rejects.toMatchObject({
    status: 400,
  });
});

test("agent sessions, an app's notifications and SLAs are events, within the team", async () => {
  const { linear, source, deliverAll } = await setUp({ secret, notices: true });
  const issue = linear.create('Alice');
  const foreign = linear.create('Alice', { team: 'OPS' });
  linear.hooks.length = 0;
  linear.askAgent(issue, 'Bob');
  linear.askAgent(issue, 'Bob', 'Guest');
  linear.mentionApp(issue, 'Coding Bot');
  linear.breachSla(issue);
  linear.askAgent(foreign, 'Bob');
  expect((await deliverAll()).at(-1).reason).toBe('team_mismatch');
  expect(
    source.taken.map(({ provenance: p }) => `${p.platform_event} ${p.author} ${p.author_type} ${p.issue_id}`),
  ).toEqual([
    'agentsessionevent.created Bob team_member ENG-1',
    'agentsessionevent.prompted Guest external ENG-1',
    'appusernotification.issueCommentMention Coding Bot bot ENG-1',
    'issuesla.breached unknown unknown ENG-1',
  ]);
  expect(source.taken[0].payload).toMatchObject({ issue_title: issue.title, promptContext: issue.title });
});

test('a notice whose project cannot be looked up is refused, so that Linear sends it again', async () => {
  const { linear, source, deliverAll } = await setUp({ secret, notices: true, project: 'Uploads' });
  const issue = linear.create('Alice', { project: 'Uploads' });
  linear.hooks.length = 0;
  linear.askAgent(issue, 'Bob');
  const [hook] = linear.hooks;
  linear.intercept = () => ({ status: 503 });
  await expect(deliverAll()).rejects.toMatchObject({ status: 503 });
  linear.intercept = undefined;
  linear.hooks.push(hook);
  await deliverAll();
  expect(kindsOf(source.taken)).toEqual(['agentsessionevent.created']);
});

test('a revision that was applied without "notices" gives none', async () => {
  const { linear, deliverAll } = await setUp({ secret }, pushed);
  linear.askAgent(linear.create('Alice'), 'Bob');
  expect((await deliverAll())[1]).toMatchObject({ events: [], reason: expect.stringContaining('"notices"') });
  expect(pushed.complete({})).toEqual({ notices: true });
  expect(polled.complete({ secret, notices: false }).notices).toBe(false);
});

test('an issue is read once for a change, and once more if its history does not yet show it', async () => {
  const { linear, source, clock } = await setUp();
  const [late, ...rest] = Array.from({ length: 20 }, () => linear.create('Alice'));
  clock.advance(10 * MINUTE);
  await source.poll();
  for (const issue of [late, ...rest]) linear.update(issue, 'Bob', { state: 'Done' });
  const entry = late.history.pop();
  for (let minute = 0; minute < 8; minute++) {
    await source.poll();
    if (minute === 0) late.history.push(entry);
    clock.advance(MINUTE);
  }
  expect(kindsOf(source.taken)).toEqual(Array(20).fill('issue.state_changed'));
  expect(linear.requests.filter(({ json }) => json.query.startsWith('query Issue('))).toHaveLength(21);
});
