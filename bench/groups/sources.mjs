// One workload for each kind of source. The services behind the polled ones are stand-ins that answer at once.
import { createHmac } from 'node:crypto';
import { renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { projectOf, tickets } from '../lib/inputs.mjs';
import { Project } from '../lib/programs.mjs';
import { sized, times } from '../lib/size.mjs';
import { DAEMON_MB, throughput, usualRelay } from '../lib/traffic.mjs';
import { eventually, mark, Sink, serve } from '../lib/wire.mjs';

const SECRET = 'a-secret-for-benchmarks';
const env = { SECRET };
const signature = (body) => createHmac('sha256', SECRET).update(body).digest('hex');
const now = () => new Date().toISOString();
const ticket = tickets();

const pushed = (what, connector, request, config = { secret: '${SECRET}' }) =>
  throughput(what, { shape: 'any', source: { connector, config }, env, request });

function signedAsGithub(n, body) {
  const names = `x-github-event: issues\r\nx-github-delivery: delivery-${n}\r\n`;
  return { body, headers: `${names}x-hub-signature-256: sha256=${signature(body)}\r\n` };
}

function githubIssue(n, time = now()) {
  const said = { title: mark(n), body: 'Uploads fail on a slow link. '.repeat(10), user: { login: 'alice' } };
  return { id: n + 1, number: n + 1, ...said, state: 'open', labels: [], created_at: time, updated_at: time };
}

function linearComment(n) {
  const issue = { id: `issue-${n}`, identifier: `ENG-${n}`, title: 'Uploads fail', url: 'https://example.com/' };
  return { id: `comment-${n}`, body: mark(n), createdAt: now(), user: { id: 'u1', name: 'Alice' }, issue };
}

function linearDelivery(n) {
  const told = { type: 'Comment', action: 'create', createdAt: now(), webhookTimestamp: Date.now() };
  const body = JSON.stringify({ ...told, data: linearComment(n) });
  return { body, headers: `linear-delivery: delivery-${n}\r\nlinear-signature: ${signature(body)}\r\n` };
}

function agentTurn(n) {
  const turn = { hook_event_name: 'Stop', session_id: `s-${n}`, cwd: '/srv/app', last_assistant_message: mark(n) };
  return { body: JSON.stringify(turn) };
}

/**
 * Times a source from the poll that finds `count` new items to the arrival of the last.
 * `prepare` gives its `config`, and a `publish` that makes the items appear at once.
 */
function polled(what, connector, full, prepare) {
  return async (scope, group) => {
    const baseline = await group.once(usualRelay);
    const count = sized(full, 3);
    const sink = await Sink.open(scope, count);
    const project = new Project(scope, {}, env);
    const { config, publish, poll = { interval: '1s' } } = await prepare({ scope, project, count });
    const source = { connector, config, ...(poll && { poll }) };
    project.write(projectOf({ url: sink.url, shape: 'any', source }));
    const daemon = await project.start();
    const { nextPollAt } = await eventually('a first poll', async () =>
      (await daemon.call('status')).sources.find((health) => health.lastGoodPollAt && health.nextPollAt),
    );
    await publish?.();
    const value = (count * 1000) / (performance.timeOrigin + (await sink.reach(count)) - nextPollAt);
    return { what, value, unit: 'events/s', baseline, peakMb: daemon.peakMb, mostMb: DAEMON_MB };
  };
}

/** A service on loopback, where `answer(request, items)` gives each reply's body and headers. */
async function service(scope, make, answer) {
  let items = [];
  const server = createServer(async (request, response) => {
    const [body, headers] = await answer(request, items);
    response.writeHead(200, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  });
  const url = `http://127.0.0.1:${await serve(scope, server)}`;
  return { url, publish: () => (items = make()) };
}

async function github({ scope, count }) {
  const make = () => times(count, githubIssue).reverse();
  const { url, publish } = await service(scope, make, ({ url: path, headers }, issues) => {
    const asked = new URL(path, `http://${headers.host}`);
    const [page, size] = ['page', 'per_page'].map((name) => Number(asked.searchParams.get(name) ?? 1));
    asked.searchParams.set('page', page + 1);
    const link = page * size < issues.length && { link: `<${asked}>; rel="next"` };
    return [issues.slice((page - 1) * size, page * size), { etag: `"${issues.length}-${page}"`, ...link }];
  });
  return { config: { repo: 'acme/uploads', token: '${SECRET}', base_url: url, events: ['issues.opened'] }, publish };
}

async function linear({ scope, count }) {
  const make = () => times(count, linearComment);
  const { url, publish } = await service(scope, make, async (request, comments) => {
    const start = Number((await json(request)).variables?.after ?? 0);
    const page = (nodes) => ({
      nodes: nodes.slice(start, start + 50),
      pageInfo: { hasNextPage: start + 50 < nodes.length, endCursor: String(start + 50) },
    });
    return [{ data: { viewer: { name: 'Bench' }, issues: page([]), comments: page(comments) } }];
  });
  return { config: { team: 'ENG', api_key: '${SECRET}', base_url: url }, publish };
}

async function git({ project, count }) {
  const commit = (ref, message, parent = '') =>
    `commit ${ref}\ncommitter Alice <alice@example.com> now\ndata <<END\n${message}\nEND\n${parent}` +
    `M 644 inline notes.txt\ndata <<END\n${message}\nEND\n`;
  const later = times(count, (n) => commit('refs/later', mark(n), n === 0 ? 'from refs/heads/main\n' : ''));
  await project.git('init --bare repo');
  await project.git('-C repo fast-import --date-format=now', commit('refs/heads/main', 'Start') + later.join(''));
  return { config: { repo: 'repo' }, publish: () => project.git('-C repo update-ref refs/heads/main refs/later') };
}

/** A program that prints a list, which is empty until it is published. */
const tool = (name, config, make) => {
  return ({ project, count }) => {
    const later = JSON.stringify(times(count, make));
    project.write({ [`bin/${name}`]: '#!/bin/sh\nexec cat list.json\n', 'list.json': '[]', 'later.json': later });
    return { config, publish: () => renameSync(join(project.dir, 'later.json'), join(project.dir, 'list.json')) };
  };
};
const session = (n) => ({ id: mark(n), status: 'running', adapter: 'claude' });
const message = (n) => ({ id: `m-${n}`, threadId: 't', snippet: mark(n), labelIds: ['INBOX'], payload: {} });

function cron({ count }) {
  const schedules = times(count, (n) => ({ name: `job-${n}`, cron: 'every 1s', payload: { text: mark(n) } }));
  return { config: { schedules }, poll: false };
}

export const sources = {
  title: 'Sources',
  workloads: {
    webhook: pushed('Signed, with a delivery id', 'webhook', (n) => signedAsGithub(n, ticket(n).body), {
      preset: 'github',
      secret: '${SECRET}',
    }),
    hooks: pushed(
      'A namespace and a kind in the path',
      'hooks',
      (n) => ({ ...ticket(n), path: '/hooks/desk/new' }),
      {},
    ),
    'github-webhook': pushed('Signed `issues.opened`', 'github-webhook', (n) => {
      const body = { action: 'opened', issue: githubIssue(n), repository: { full_name: 'acme/uploads' } };
      return signedAsGithub(n, JSON.stringify(body));
    }),
    'linear-webhook': pushed('Signed comments', 'linear-webhook', linearDelivery),
    'coding-agent': pushed("The ends of an agent's turns", 'claude-code', agentTurn, {}),
    github: polled('A poll that finds 1,000 issues', 'github', 1000, github),
    linear: polled('A poll that finds 1,000 comments', 'linear', 1000, linear),
    git: polled('A poll that finds 2,000 commits', 'git', 2000, git),
    'agent-ctl': polled(
      'A poll that finds 2,000 sessions',
      'agent-ctl',
      2000,
      tool('ctl', { binary_path: 'ctl' }, session),
    ),
    gog: polled(
      'A poll that finds 500 messages',
      'gog',
      500,
      tool('gog', { account: 'a@example.com', max_per_poll: 500 }, message),
    ),
    cron: polled('1,000 schedules that are due together', 'cron', 1000, cron),
  },
};
