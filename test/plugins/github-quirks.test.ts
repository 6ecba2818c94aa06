// Where GitHub does not behave as a first reading of its documents suggests.
import { expect, test } from 'vitest';
import { github as polled, githubWebhook as pushed } from '../../src/plugins/github';
import { OPT_IN_KINDS } from '../../src/plugins/github/kinds';
import { secret, setUp } from '../support/github';
import { kindsOf } from '../support/source';

const MINUTE = 60_000;
const REVIEW = 'pull_request.review_submitted';
const COMMENT = 'pull_request_review_comment';
const authorsOf = (events) => events.map(({ provenance: p }) => `${p.platform_event} ${p.author} ${p.author_type}`);

/** What one more poll costs, once the last change has settled. */
async function costOfIdlePoll({ github, source, clock }) {
  clock.advance(10 * MINUTE);
  await source.poll();
  const { remaining } = github;
  github.requests.length = 0;
  expect(await source.poll()).toEqual({ events: [], cursor: expect.anything() });
  return { quota: remaining - github.remaining, requests: github.requests.length };
}

test('a private member is one of the team in every kind of webhook, for one lookup in ten minutes', async () => {
  const { github, source, clock, deliverAll } = await setUp({ secret }, pushed);
  const pull = github.openPull('alice');
  const acts = [
    () => github.openIssue('priya'),
    () => github.openPull('priya'),
    () => github.comment(pull, 'priya'),
    () => github.draftReview(pull, 'priya')(),
    () => github.reply(pull, { id: 1 }, 'priya'),
  ];
  await deliverAll();
  for (const act of acts) {
    clock.advance(11 * MINUTE);
    act();
    expect(authorsOf(await deliverAll())).toEqual([expect.stringMatching(/ priya team_member$/)]);
  }
  github.requests.length = 0;
  for (const login of ['priya', 'dave', 'priya', 'dave', 'bob']) github.openIssue(login);
  const types = (await deliverAll()).map(({ provenance }) => provenance.author_type);
  expect(types).toEqual(['team_member', 'external', 'team_member', 'external', 'team_member']);
  expect(github.requests).toHaveLength(1);
  expect(source.warnings).toEqual([]);
});

test('if membership cannot be looked up, the poll decides; without a token, doctor says what to expect', async () => {
  const { github, source, deliverAll } = await setUp({ secret });
  await source.poll();
  github.openIssue('priya');
  github.intercept = () => ({ status: 503 });
  expect(await deliverAll()).toEqual([]);
  github.intercept = undefined;
  await source.poll();
  expect(authorsOf(source.taken)).toEqual(['issues.opened priya team_member']);

  const bare = await setUp({ secret, token: undefined }, pushed);
  bare.github.openIssue('priya');
  expect(authorsOf(await bare.deliverAll())).toEqual(['issues.opened priya external']);
  expect(await bare.probe()).toMatchObject([{ detail: expect.stringMatching(/private members.*"external"/) }]);
});

test('a renamed repository keeps its webhooks, its team and its free polls, and its new name is reported', async () => {
  const world = await setUp({ secret });
  const { github, source, deliver, deliverAll, probe } = world;
  await source.poll();
  const pull = github.openPull('bob');
  await deliverAll();
  github.rename('acme/gadgets');
  github.finish(github.startRun());
  github.finish(github.startRun(pull));
  github.finish(github.startSuite(pull));
  const heard = await deliverAll();
  expect(heard.map(({ provenance }) => provenance)).toMatchObject([
    { repo: 'acme/widgets', author_type: 'team_member' },
    { repo: 'acme/widgets', author_type: 'team_member', pr_number: 1 },
    { pr_number: 1 },
  ]);
  expect((await source.poll()).events).toEqual(expect.arrayContaining(heard));
  expect(source.taken).toHaveLength(4);
  expect((await costOfIdlePoll(world)).quota).toBe(0);

  const renamed = 'acme/widgets is now called acme/gadgets';
  expect(source.warnings).toEqual([renamed]);
  expect(await probe()).toMatchObject([{ status: 'ok' }, { status: 'warning', detail: renamed }]);
  const other = { name: 'push', body: { repository: { id: 8, full_name: 'acme/other' } } };
  expect((await deliver(other)).reason).toMatch(/not from the repository/);

  github.finish(Object.assign(github.startRun(pull, 'mallory'), { head_repository: github.fork }));
  expect(authorsOf(await deliverAll())).toEqual(['workflow_run.completed mallory external']);
});

test.each([422, 502])('a pull request that answers %i blocks no feed, and keeps its branch', async (status) => {
  const { github, source, clock } = await setUp();
  const pull = github.openPull('alice');
  clock.advance(MINUTE);
  await source.poll();
  const message = 'The request could not be processed because too many files changed';
  github.intercept = ({ url }) => (url.endsWith('/pulls/1') ? { status, body: { message } } : undefined);
  github.comment(pull, 'bob');
  github.draftReview(pull, 'bob', ['Typo.'])();
  github.finish(github.startRun(pull));
  github.merge(pull);
  const { events, problem } = await source.poll();
  expect(problem).toBeUndefined();
  expect(events.map(({ payload }) => payload.head_ref)).toEqual(Array(5).fill(pull.head.ref));
  expect(events.find(({ payload }) => payload.merged).payload.merged_by).toBe('bob');
});

test('a fine-grained token leaves check suites out unless they were asked for, and doctor tries each feed', async () => {
  const fineGrained = { token: 'github_pat_fake' };
  const world = await setUp({}, polled, fineGrained);
  expect((await world.source.poll()).problem).toBeUndefined();
  expect((await costOfIdlePoll(world)).quota).toBe(0);
  world.clock.advance(120 * MINUTE);
  expect((await world.source.poll()).problem).toBeUndefined();
  expect(world.source.warnings).toEqual([expect.stringContaining('cannot read check suites')]);
  world.github.forbidden = /actions/;
  expect(await world.probe()).toMatchObject([
    { status: 'ok' },
    { status: 'error', detail: expect.stringMatching(/^Cannot poll workflow runs: .*needs actions=read/) },
    { status: 'warning', detail: expect.stringContaining('cannot read check suites') },
  ]);

  const all = await setUp({ events: ['*', 'pull_request.synchronize'] }, polled, fineGrained);
  expect((await all.source.poll()).problem).toBeUndefined();
  expect(await all.probe()).toMatchObject([{ status: 'ok' }, { status: 'warning' }]);

  const asked = await setUp({ events: ['issues.opened', 'check_suite.completed'] }, polled, fineGrained);
  expect((await asked.source.poll()).problem).toMatch(/^check suites: /);
  expect(await asked.probe()).toMatchObject([
    { status: 'ok' },
    { status: 'error', fix: expect.stringContaining('classic') },
  ]);
});

test.each([
  ['waiting', 3],
  ['in_progress', 95],
])('90 old runs that are %s cost an idle poll no quota', async (status, requests) => {
  const world = await setUp({ events: ['workflow_run.completed'] });
  const { github, source, clock } = world;
  const old = Array.from({ length: 90 }, () => Object.assign(github.startRun(), { status }));
  await source.poll();
  clock.advance(60 * MINUTE);
  for (let count = 0; count < 200; count++) github.finish(github.startRun(), 'success');
  // It takes two more polls for the window to leave those 200 behind, and with them the page that has the old runs.
  for (let count = 0; count < 2; count++) {
    clock.advance(60 * MINUTE);
    github.finish(github.startRun(), 'success');
    await source.poll();
  }
  expect(await costOfIdlePoll(world)).toEqual({ quota: 0, requests });
  github.finish(old[40]);
  expect((await source.poll()).events).toMatchObject([{ payload: { run_id: old[40].id } }]);
});

test('a reply in a review thread is one event, and a review of only new comments is still a review', async () => {
  const { github, source, clock, deliverAll } = await setUp({ secret });
  const pull = github.openPull('alice');
  await deliverAll();
  clock.advance(MINUTE);
  await source.poll();
  github.draftReview(pull, 'bob', ['Why?'], { body: '' })('COMMENTED');
  const [question] = github.records.reviewComments;
  github.reply(pull, question, 'alice');
  const heard = await deliverAll();
  expect(heard).toMatchObject([
    { payload: { action: 'review_submitted', review_body: '' } },
    { payload: { action: 'review_comment', line: 8, in_reply_to_id: null } },
    { payload: { action: 'review_comment', line: 8, in_reply_to_id: question.id } },
  ]);
  expect(new Set((await source.poll()).events)).toEqual(new Set(heard));

  // Here the review is the only sign of the reply.
  const other = await setUp({ secret, events: ['pull_request.review_submitted'] }, pushed);
  other.github.reply(pull, question, 'alice');
  expect(kindsOf(await other.deliverAll())).toEqual(['pull_request.review_submitted']);
});

test.each([
  ['there is no token', { token: undefined }],
  ['the lookup fails', {}],
])("where %s, a review's own comments tell it from a reply, in either order", async (_title, config) => {
  const { github, clock, deliver } = await setUp({ secret, ...config }, pushed);
  github.intercept = () => ({ status: 503 });
  const pull = github.openPull('alice');
  const kindsAfter = async (act, order) => {
    github.hooks.length = 0;
    act();
    const results = await Promise.all(order(github.hooks).map((hook) => deliver(hook)));
    return kindsOf(results.flatMap(({ events }) => events)).sort();
  };
  const review = () => github.draftReview(pull, 'bob', ['Why?'], { body: '' })('COMMENTED');
  const reply = () => github.reply(pull, { id: 1 }, 'alice');
  const draftedReply = () => {
    const submit = github.draftReview(pull, 'bob', ['No.'], { body: '', in_reply_to_id: 1 });
    clock.advance(MINUTE);
    submit('COMMENTED');
  };
  for (const order of [(hooks) => hooks, (hooks) => hooks.toReversed()]) {
    expect(await kindsAfter(review, order)).toEqual([REVIEW, COMMENT]);
    expect(await kindsAfter(reply, order)).toEqual([COMMENT]);
    expect(await kindsAfter(draftedReply, order)).toEqual([REVIEW, COMMENT]);
  }

  let kinds: string[] | undefined;
  kindsAfter(review, ([first]) => [first]).then((result) => {
    kinds = result;
  });
  await expect.poll(() => kinds ?? void clock.advance(1000), { interval: 5 }).toEqual([REVIEW]);
});

test("a polled push to a fork does not pass as a member's, since anyone may have write access there", async () => {
  const { github, source, clock } = await setUp({ events: ['pull_request.synchronize'] });
  const [own, forked, strangers] = ['bob', 'bob', 'dave'].map((author) => github.openPull(author));
  await source.poll();
  clock.advance(MINUTE);
  for (const pull of [own, forked, strangers]) github.push(pull);
  for (const pull of [forked, strangers]) pull.head.repo = github.fork;
  expect(authorsOf((await source.poll()).events).sort()).toEqual([
    'pull_request.synchronize bob team_member',
    'pull_request.synchronize dave external',
    'pull_request.synchronize unknown unknown',
  ]);
});

function optInActs(github, pull, issue) {
  return [
    () => github.push(pull),
    () => github.requestReview(pull, 'carol'),
    () => github.label(pull, 'ship-it'),
    () => github.assign(pull, 'carol'),
    () => {
      github.close(pull);
      github.reopen(pull, 'dave');
    },
    () => github.close(issue),
    () => github.reopen(issue, 'dave'),
  ];
}

test('the kinds that must be spelt out come by polling and by webhook alike, once', async () => {
  const { github, source, clock, deliverAll } = await setUp({ secret, events: [...OPT_IN_KINDS] });
  const pull = github.openPull('dave');
  const issue = github.openIssue('dave');
  clock.advance(MINUTE);
  await source.poll();
  for (const act of optInActs(github, pull, issue)) {
    clock.advance(MINUTE);
    act();
    const [heard] = await deliverAll();
    const { pull_request, issue: _, ...payload } = JSON.parse(JSON.stringify((await source.poll()).events[0].payload));
    expect(heard.payload).toMatchObject(payload);
    if (pull_request) expect(payload).toMatchObject({ head_ref: pull.head.ref, head_sha: pull.head.sha, pr_number: 1 });
  }
  expect(authorsOf(source.taken)).toEqual([
    'pull_request.synchronize dave external',
    'pull_request.review_requested bob team_member',
    'pull_request.labeled bob team_member',
    'pull_request.assigned bob team_member',
    'pull_request.reopened dave external',
    'issues.closed bob team_member',
    'issues.reopened dave external',
  ]);
  expect(source.taken[2]).toMatchObject({ provenance: { label: 'ship-it' }, payload: { label: { name: 'ship-it' } } });

  github.push(pull);
  await source.crash();
  expect((await source.poll()).events).toMatchObject([{ payload: { after: pull.head.sha } }]);
  expect((await costOfIdlePoll({ github, source, clock })).quota).toBe(0);
});

test.each([[[]], [['pull_request.*', 'issues.*']]])('events: %j polls none of them, even later', async (events) => {
  const { github, source, clock, deliverAll } = await setUp({ secret, events });
  const pull = github.openPull('dave');
  const issue = github.openIssue('dave');
  await deliverAll();
  clock.advance(MINUTE);
  await source.poll();
  for (const act of optInActs(github, pull, issue)) act();
  expect(kindsOf((await source.poll()).events)).toEqual(['pull_request.closed']);
  const labeled = (await deliverAll()).find(({ payload }) => payload.action === 'labeled');
  expect(labeled).toMatchObject({ provenance: { author_type: 'unknown' }, payload: { label: { name: 'ship-it' } } });

  const widened = (await setUp({ events: [...OPT_IN_KINDS], base_url: github.url })).source;
  widened.cursor = source.cursor;
  expect((await widened.poll()).events).toEqual([]);
});
