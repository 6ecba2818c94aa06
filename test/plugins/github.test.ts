import { createRequire } from 'node:module';
import { expect, onTestFinished, test } from 'vitest';
import { github as polled, githubWebhook as pushed } from '../../src/plugins/github';
import { OPT_IN_KINDS } from '../../src/plugins/github/kinds';
import { signedDelivery } from '../fakes/github-repository';
import { secret, setUp } from '../support/github';
import { startServer } from '../support/http';
import { problemsOf } from '../support/plugin';
import { driveSource, kindsOf } from '../support/source';

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

test('polling and webhooks give the same event for every kind, and it is taken once', async () => {
  const { github, source, clock, deliver } = await setUp({ secret }, polled, { root: '/api/v3' });
  await source.poll();
  const made = {};
  const acts = [
    () => (made.issue = github.openIssue('dave', { body: 'It hangs.' })),
    () => github.label(made.issue, 'bug'),
    () => github.assign(made.issue, 'carol'),
    () =>
      (made.pull = github.openPull('alice', {
        draft: true,
        body: 'Fixes #1.',
        labels: ['needs-review'],
        assignees: ['bob'],
      })),
    () => github.ready(made.pull),
    () => (made.comment = github.comment(made.pull, 'renovate[bot]')),
    () => github.edit(made.comment, 'Rebased.'),
    () => github.draftReview(made.pull, 'mallory', ['Typo.'])('CHANGES_REQUESTED'),
    () => github.finish(github.startRun(made.pull), 'timed_out'),
    () => github.finish(github.startRun(made.pull), 'success'),
    () => github.finish(github.startSuite(made.pull)),
    () => github.close(github.openPull('dave')),
    () => github.merge(made.pull),
  ];
  for (const [index, act] of acts.entries()) {
    clock.advance(MINUTE);
    act();
    const heard = [];
    for (const hook of github.hooks.splice(0)) heard.push(...(await deliver(hook, { form: index % 2 })).events);
    const { events, problem } = await source.poll();
    expect(problem).toBeUndefined();
    expect(new Set(events)).toEqual(new Set(heard));
  }

  const summary = source.taken.map(({ provenance: p }) => `${p.platform_event} ${p.author} ${p.author_type}`);
  expect(summary).toEqual([
    'issues.opened dave external',
    'issues.labeled bob team_member',
    'issues.assigned bob team_member',
    'pull_request.opened alice team_member',
    'pull_request.ready_for_review alice team_member',
    'issue_comment renovate[bot] bot',
    'issue_comment.edited renovate[bot] bot',
    'pull_request.review_submitted mallory external',
    'pull_request_review_comment mallory external',
    'workflow_run.completed alice team_member',
    'check_suite.completed buildbot bot',
    'pull_request.opened dave external',
    'pull_request.closed dave external',
    'pull_request.merged alice team_member',
  ]);
  const [{ id, html_url }] = github.records.reviews;
  const review = { review_id: id, review_state: 'CHANGES_REQUESTED', pr_number: 2 };
  expect(source.taken[7]).toMatchObject({
    provenance: {
      ...review,
      resource_id: `review-${id}`,
      repo: 'acme/widgets',
      url: html_url,
      pr_author: 'alice',
      labels: ['needs-review'],
      pr_state: 'open',
      pr_merged: false,
    },
    payload: {
      ...review,
      action: 'review_submitted',
      labels: [{ name: 'needs-review' }],
      assignees: [{ login: 'bob' }],
    },
  });
  expect([source.taken[0].payload.issue_body, source.taken[3].payload.pr_body]).toEqual(['It hangs.', 'Fixes #1.']);
  expect(source.taken[9].payload).toMatchObject({ run_id: github.records.attempts[0].id, conclusion: 'timed_out' });
  expect(source.taken[13].payload).toMatchObject({ merged: true, merged_by: 'bob', base_ref: 'main' });
  const aboutPull = source.taken.filter(({ provenance }) => provenance.pr_number === made.pull.number);
  expect(aboutPull).toHaveLength(9);
  for (const { payload } of aboutPull) {
    const { ref, sha } = made.pull.head;
    expect(payload).toMatchObject({ pr_number: made.pull.number, head_ref: ref, head_sha: sha, from_fork: false });
  }

  const declared = polled.kinds({ events: [] }).sort();
  expect([...new Set(kindsOf(source.taken))].sort()).toEqual(declared);
  expect(kindsOf(await polled.samples()).sort()).toEqual([...declared, ...OPT_IN_KINDS].sort());

  for (const wait of [1000, 5 * MINUTE, 9 * DAY]) {
    clock.advance(wait);
    github.requests.length = 0;
    expect((await source.poll()).events).toEqual([]);
    expect(new Set(github.requests.map(({ status }) => status))).toEqual(new Set([304]));
  }
  expect(JSON.stringify(source.cursor).length).toBeLessThan(4000);
});

test('history is emitted only when initial_lookback or a 0.7.9 checkpoint asks', async () => {
  const { github, source, clock, theirs } = await setUp({ events: ['issues.opened'] });
  for (const days of [3, 2, 1]) {
    github.openIssue('bob', { title: `${days} days old` });
    clock.advance(DAY);
  }
  const config = { repo: 'acme/widgets', base_url: github.url, token: github.token };
  const titles = async (from) => (await from.poll()).events.map(({ payload }) => payload.issue_title);
  expect(await titles(source)).toEqual([]);
  expect(await titles(await driveSource(polled, { ...config, initial_lookback: '50h' }, { clock }))).toEqual([
    '2 days old',
    '1 days old',
  ]);

  const heir = await driveSource(polled, config, { clock });
  expect(heir.plugin.adopt('1970-01-01T00:00:00.000Z')).toBeUndefined();
  heir.cursor = heir.plugin.adopt(new Date(theirs.now() - 2 * DAY).toISOString());
  expect(await titles(heir)).toEqual(['1 days old']);

  github.comment(github.records.topics[0], 'bob');
  clock.advance(DAY);
  const widened = await driveSource(polled, { ...config, initial_lookback: '7d' }, { clock });
  widened.cursor = source.cursor;
  expect((await widened.poll()).events).toEqual([]);
});

test('a forbidden endpoint stops no other, and catches up once it is allowed', async () => {
  const { github, source, clock } = await setUp();
  github.forbidden = /check-suites/;
  await source.poll();
  github.finish(github.startSuite());
  github.openIssue('bob');
  clock.advance(60 * MINUTE);
  const { events, problem } = await source.poll();
  expect(kindsOf(events)).toEqual(['issues.opened']);
  expect(problem).toMatch(/^check suites: GitHub answered HTTP 403: Resource not accessible.*needs checks=read\)$/);
  github.forbidden = undefined;
  expect(kindsOf((await source.poll()).events)).toEqual(['check_suite.completed']);
});

test('rate limits pause polling for as long as GitHub asks, and runs leave a reserve', async () => {
  const { github, source, clock, theirs } = await setUp();
  await source.poll();
  const pause = async () => {
    const { nextAt, problem } = await source.poll();
    expect(problem).toMatch(/rate limit was reached/);
    const [asked, ms] = [github.requests.length, nextAt - clock.now()];
    await source.crash();
    expect(github.requests).toHaveLength(asked);
    clock.advance(ms);
    return ms / 1000;
  };
  github.intercept = () => ({ status: 403, body: { message: 'You have exceeded a secondary rate limit.' } });
  expect([await pause(), await pause()]).toEqual([60, 120]);
  github.intercept = () => ({ status: 429, headers: { 'retry-after': 7 } });
  expect(await pause()).toBe(7);
  Object.assign(github, { intercept: undefined, remaining: 0, resetAt: theirs.now() + 20 * MINUTE });
  expect(await pause()).toBe(1200);

  github.finish(github.startRun());
  github.openIssue('bob');
  github.remaining = 60;
  const frugal = await source.poll();
  expect(kindsOf(frugal.events)).toEqual(['issues.opened']);
  expect(frugal.problem).toMatch(/workflow runs: put off by "rate_budget"/);
  github.remaining = 5000;
  expect(kindsOf((await source.poll()).events)).toEqual(['workflow_run.completed']);
});

test('a bad token or repository fails the poll and the probe, with the cause', async () => {
  const options = { signal: new AbortController().signal, offline: false };
  const { github, source } = await setUp();
  expect(await source.plugin.probe(options)).toMatchObject([
    { status: 'ok', identity: 'alice', scopes: ['repo', 'read:org'] },
  ]);
  github.token = 'rotated';
  await expect(source.poll()).rejects.toThrow('GitHub refused the token: HTTP 401: Bad credentials');
  expect(await source.plugin.probe(options)).toMatchObject([{ category: 'credential', status: 'error' }]);

  const lost = (await setUp({ repo: 'acme/gone' })).source;
  await expect(lost.poll()).rejects.toThrow('does not exist, or the token cannot see it');
  expect(await lost.plugin.probe(options)).toMatchObject([{ status: 'error' }]);
});

test('a renamed repository is followed, but never to another server', async () => {
  const { github, source } = await setUp({ repo: 'acme/old', events: ['issues.opened'] });
  const moved =
    (origin) =>
    ({ url }) =>
      url.includes('/old/')
        ? { status: 301, headers: { location: origin + url.replace('/old/', '/widgets/') } }
        : undefined;
  github.intercept = moved(github.url);
  github.openIssue('bob');
  expect((await source.poll()).events).toHaveLength(1);
  const other = await startServer();
  github.intercept = moved(other.url);
  await expect(source.poll()).rejects.toThrow('which is not "base_url"');
  expect(other.requests).toEqual([]);
});

test('a large backlog comes in order over several polls, and leaves a small cursor', async () => {
  const { github, source, clock } = await setUp({ events: ['issues.opened'] });
  await source.poll();
  for (let count = 0; count < 1300; count++) {
    github.openIssue('bob');
    clock.advance(MINUTE);
  }
  const first = await source.poll();
  expect([first.events.length, first.nextAt]).toEqual([1000, clock.now()]);
  expect((await source.poll()).nextAt).toBeUndefined();
  expect(source.taken.map(({ payload }) => payload.issue_number)).toEqual(
    github.records.topics.map(({ number }) => number),
  );
  expect(JSON.stringify(source.cursor).length).toBeLessThan(2000);
});

test('a deletion that moves a comment onto a page already read does not hide it', async () => {
  const { github, source, clock } = await setUp({ events: ['issue_comment'] });
  await source.poll();
  const issue = github.openIssue('bob');
  const comments = ['a', 'b', 'c', 'd'].map((body) => {
    clock.advance(30 * MINUTE);
    return github.comment(issue, 'bob', body);
  });
  github.largestPage = 2;
  github.intercept = ({ url }) => {
    if (!url.endsWith('&page=2')) return;
    github.remove(comments[3]);
    github.intercept = undefined;
  };
  expect((await source.poll()).events.map(({ payload }) => payload.comment_body)).toEqual(['a', 'b', 'c', 'd']);
});

test('a webhook source polls for what it missed, and gathers edits', async () => {
  const { github, source, clock, deliver } = await setUp({ secret, repo_owner: 'acme', repo_name: 'widgets' }, pushed);
  expect((await source.poll()).nextAt).toBe(clock.now() + 5 * MINUTE);
  const comment = github.comment(github.openIssue('bob'), 'bob');
  github.hooks.shift();
  for (const body of ['Second try', 'Third try']) {
    clock.advance(MINUTE);
    github.edit(comment, body);
    for (const hook of github.hooks.splice(0)) await deliver(hook);
    await source.poll();
  }
  expect(kindsOf(source.taken)).toEqual(['issue_comment', 'issues.opened']);
  clock.advance(2 * MINUTE);
  await source.poll();
  expect(source.taken.slice(2)).toMatchObject([
    { payload: { action: 'issue_comment.edited', comment_body: 'Third try' } },
  ]);
});

test('events, authors and repo hold for every webhook, and bad ones are refused', async () => {
  const events = ['pull_request.merged', 'release.*'];
  const { github, source, deliver } = await setUp({ secret, events, authors: ['Alice'] });
  github.close(github.openPull('alice'));
  github.close(github.openPull('bob'));
  const release = (full_name) => ({
    name: 'release',
    body: { action: 'published', sender: { login: 'alice' }, repository: { full_name } },
  });
  const reasons = [];
  for (const hook of [...github.hooks, release('ACME/widgets'), release('acme/other')])
    reasons.push((await deliver(hook)).reason);
  expect(kindsOf(source.taken)).toEqual(['pull_request.closed', 'release.published']);
  expect(reasons.join()).toMatch(/"events",,.*"events",.*"authors",,.*"repo"$/);

  await expect(source.receive(await signedDelivery(github.hooks[0], 'guess'))).rejects.toMatchObject({ status: 401 });
  const { body } = github.hooks[0];
  const misshapen = [[], { ...body, pull_request: null }, { ...body, pull_request: { labels: 5 } }];
  for (const each of misshapen)
    await expect(deliver({ name: 'pull_request', body: each })).rejects.toMatchObject({ status: 400 });
  await expect(deliver({ name: '', body })).rejects.toMatchObject({ status: 400 });
});

test("every one of GitHub's example payloads gives a valid event, or a reason for none", async () => {
  const { deliver, clock } = await setUp({ secret, token: undefined }, pushed);
  // An empty review waits for the webhook of its comment, which does not come here.
  const ticking = setInterval(() => clock.advance(2000), 1);
  onTestFinished(() => clearInterval(ticking));
  const reasons = new Set();
  let count = 0;
  for (const { name, examples } of createRequire(import.meta.url)('@octokit/webhooks-examples')) {
    for (const body of examples) {
      count++;
      const { events, verified, reason } = await deliver({ name, body });
      expect([verified, events.length]).toEqual([true, reason ? 0 : 1]);
      if (reason) reasons.add(`${name}: ${reason}`);
      for (const { provenance, payload, deliveryId, happening } of events) {
        expect(provenance).toMatchObject({
          platform: 'github',
          author: expect.any(String),
          author_type: expect.any(String),
        });
        expect(`${deliveryId} ${provenance.platform_event} ${provenance.resource_id ?? ''}`).not.toMatch(
          /undefined|NaN/,
        );
        if (provenance.resource_id) expect(happening).toBe(deliveryId);
        if (body.pull_request || body.issue)
          expect(payload).toMatchObject({ labels: expect.any(Array), assignees: expect.any(Array) });
      }
    }
  }
  expect(count).toBe(329);
  expect([...reasons].sort()).toEqual([
    'check_suite: It has not finished yet',
    'issues: The issue is a pull request',
    'ping: A ping only tests the address',
    'workflow_run: It has not finished yet',
    `workflow_run: The run's conclusion is not among "conclusions"`,
  ]);
});

test('mistakes in the config are named', async () => {
  expect(await problemsOf(polled, { repo: 'https://github.com/a/b', events: ['pull_request.merge'] })).toMatchObject([
    { message: '"token" or "token_command" is required' },
    { path: ['repo'] },
    { path: ['events', 0], help: 'Did you mean "pull_request.merged"?' },
  ]);
  expect(await problemsOf(polled, { repo: '${REPO}', token: '${TOKEN}' })).toEqual([]);
  expect(await problemsOf(pushed, { repo_owner: 'acme', buffer_dir: 'x' })).toMatchObject([
    { severity: 'warning' },
    { severity: 'warning' },
  ]);
});
