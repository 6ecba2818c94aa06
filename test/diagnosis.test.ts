// Breakages that look like success or silence, and silence that must not look like a breakage.
import { join } from 'node:path';
import { sign } from '@octokit/webhooks-methods';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { startGithub } from './fakes/github';
import { findings, naming } from './support/doctor';
import { startServer } from './support/http';
import { createProject } from './support/project';
import { range, wiring } from './support/wiring';

const route = (name, when, more = {}) => ({ name, when, then: { actor: 'good' }, ...more });
const webhooks = (...ids) => ids.map((id) => ({ id, connector: 'webhook' }));
const transform = (name, plugin, config) => ({ name, type: 'package', package: plugin, config });

test('doctor and why name what hides behind a delivery, a drop or an event that never came', async () => {
  const [github, good] = [await startGithub(), await startServer()];
  const slow = await startServer(() => new Promise(() => {}));
  const limited = await startServer(() => ({ status: 429, headers: { 'retry-after': '600' } }));
  const polled = (id, repo, token) => ({ id, connector: 'github', config: { base_url: github.url, repo, token } });
  const manifest = (key) => ({
    sources: [
      polled('expired', 'acme/widgets', '${OLD_TOKEN}'),
      polled('wrong-repo', 'acme/widget', '${TOKEN}'),
      ...webhooks('in', 'orders', 'browser'),
      { id: 'hooks', connector: 'hooks' },
      { id: 'comments', connector: 'webhook', config: { preset: 'github', secret: '${SECRET}' } },
    ],
    actors: [
      { id: 'good', connector: 'webhook', config: { url: good.url }, identities: ['alice'] },
      { id: 'slow', connector: 'webhook', config: { url: slow.url }, timeout: '1s' },
      { id: 'limited', connector: 'webhook', config: { url: limited.url } },
      { id: 'logged-out', connector: 'exec', config: { command: ['sh', '-c', 'echo Please log in >&2; exit 1'] } },
    ],
    transforms: [transform('wide', 'dedup', { key }), transform('jq', 'filter', { jq: '.payload.n | ascii_downcase' })],
    routes: [
      ...['expired', 'wrong-repo', 'orders', 'browser', 'comments'].map((source) => route(source, { source })),
      route('wrong-type', { source: 'in', events: ['message.received'] }),
      route('wrong-kind', { source: 'hooks', kinds: ['sentry.issues.*'] }),
      route('deduped', { source: 'in' }, { transforms: [{ ref: 'wide' }] }),
      route('filtered', { source: 'in' }, { transforms: [{ ref: 'jq' }] }),
      route('digest', { source: 'in' }, { wake: { mode: 'digest' } }),
      ...['slow', 'limited', 'logged-out'].map((actor) => route(`to-${actor}`, { source: 'in' }, { then: { actor } })),
    ],
  });
  const project = await createProject({ '.env': `OLD_TOKEN=ghp_expired\nTOKEN=${github.token}\nSECRET=hush-hush\n` });
  await project.apply({ 'orgloop.yaml': manifest(['source', 'type']) });
  for (const n of range(5)) {
    const comment = JSON.stringify({ n, sender: { login: 'Alice' } });
    const headers = { 'x-github-event': 'issue_comment', 'x-hub-signature-256': await sign('hush-hush', comment) };
    await project.post('comments', comment, headers);
    await project.post('/hooks/sentry/issue.created', { n });
    await project.post('in', { n });
  }
  await project.post('order', {});
  await project.post('browser', {}, { origin: 'https://example.com' });

  await expect
    .poll(() => findings(project), { interval: 500 })
    .toEqual(
      naming({
        'source.expired': /refused the token.*Create a token/,
        'source.wrong-repo': /Check the spelling of repo \(acme\/widget\)/,
        'source.browser': /403.*no Origin header/,
        'source.orders': /note: No event has come.*\/webhook\/orders/,
        listener: /warning: 1 request had no matching source.*Did you mean "orders"/,
        'route.wrong-type': /warning.*wanted "message.received".*when\.kinds/,
        'route.wrong-kind': /warning.*One letter differs/,
        'route.comments': /warning: It ignored the last 5 events as the output of good.*Alice.*include_own/,
        'route.digest': /note: It holds 5 events.*wake\.schedule/,
        'route.filtered': /Its step jq has failed on 5 events.*jq failed/,
        'transform.wide': /took 4 different events for duplicates.*Add to its key/,
        'actor.slow': /no answer in 1s.*raise its timeout/,
        'actor.limited': /429.*max_rate/,
        'route.to-logged-out': /5 dead letters: the run failed.*queue retry/,
        'actor.logged-out':
          /^warning: Its last run failed: .*sh exited with 1: Please log in.*Mend the program[^\n]*\n$/,
      }),
    );
  const why = async (...args) => (await project.run('why', ...args)).all;
  expect(await why('--route', 'to-logged-out')).toMatch(/✗ to-logged-out → logged-out {2}run failed.*Please log in/s);
  expect(await why('--route', 'orders')).toMatch(/\/webhook\/order\. Did you mean.*takes POST requests at http/s);
  const latest = await why('--last');
  expect(latest).toContain('! source.browser: It has refused 1 request');
  expect(latest).toMatch(/! source\.expired: .*poll.* failed/);
  expect((await project.ok('status')).stdout).toMatch(/logged-out +exec +degraded/);

  // What was mended is no longer blamed for the events that it met before.
  await project.apply({ 'orgloop.yaml': manifest(['payload.n']) });
  expect(await findings(project)).not.toHaveProperty(['transform.wide']);
});

test('a quiet project passes with notes, until an edit breaks a route that used to match', async () => {
  const good = await startServer();
  const manifest = (state) => ({
    sources: webhooks('in', 'unused'),
    actors: [{ id: 'good', connector: 'webhook', config: { url: good.url } }],
    transforms: [transform('no-bots', 'filter', { exclude: { 'payload.by': ['bot'] } })],
    routes: [
      route('rare', { source: 'in', filter: { 'payload.state': 'failed' } }),
      route('usual', { source: 'in', filter: { 'payload.state': state } }, { transforms: [{ ref: 'no-bots' }] }),
      route('later', { source: 'unused' }),
    ],
  });
  const project = await createProject();
  await project.apply({ 'orgloop.yaml': manifest('passed') });
  for (const n of range(3)) await project.post('in', { n, state: 'passed', by: 'bot' });
  await project.post('in', { state: 'skipped' });
  await expect
    .poll(() => findings(project))
    .toEqual(naming({ 'route.rare': /^note.* 4 events/, 'transform.no-bots': /^note/, 'source.unused': /^note/ }));
  expect((await project.ok('doctor')).stdout).toContain('3 with a note');
  expect((await project.ok('why', '--route', 'usual')).stdout).toMatch(/no match.*It last matched evt_\w+.*dropped/s);

  await project.apply({ 'orgloop.yaml': manifest('Passed') });
  expect(await findings(project)).toMatchObject(naming({ 'route.usual': /^warning.*letter case/ }));

  project.write({ 'routes/new.yaml': { routes: [route('newcomer', { source: 'in' })] } });
  expect((await project.ok('why')).stdout).toContain('that revision 1 lacks: newcomer');
  await project.apply();
  expect((await project.run('why', '--route', 'newcomer')).stderr).toContain('orgloop events resend evt_');

  // A mistyped filter must not read as "nothing happened".
  for (const command of ['logs', 'events list', 'queue list', 'queue retry'])
    expect((await project.run(...command.split(' '), '--route', 'usaul')).stderr).toContain('Did you mean "usual"?');
  expect((await project.run('logs', '--result', 'droped')).stderr).toContain('Did you mean "drop"?');
  expect((await project.ok('queue', 'list', '--route', 'usual')).stdout).toContain('Nothing is waiting');
});

test('a daemon that fails at its own work says so everywhere, until it works again', async () => {
  const actor = await startServer();
  const project = await createProject(wiring(actor.url));
  await project.apply();
  const database = new DatabaseSync(join(project.dir, '.orgloop/orgloop.db'), { timeout: 30_000 });
  onTestFinished(() => database.close());
  const refusing = (change) => [
    `CREATE TRIGGER broken BEFORE ${change} BEGIN SELECT RAISE(ABORT, 'bad sector'); END`,
    'DROP TRIGGER broken',
  ];
  const breakages = {
    'Cannot route events': refusing('INSERT ON outcomes'),
    'Cannot read the queue of agent': ['ALTER TABLE handovers RENAME TO lost', 'ALTER TABLE lost RENAME TO handovers'],
    'Cannot record a delivery': refusing('UPDATE ON wakes'),
  };
  const health = async () => (await fetch(`${project.url}/healthz`)).json();

  for (const [n, [what, [damage, repair]]] of Object.entries(breakages).entries()) {
    database.exec(damage);
    expect((await project.post('in', { n })).status).toBe(200);
    await expect.poll(health).toEqual({ ok: false, error: what.replace('C', 'c') });
    for (const command of ['status', 'top', 'doctor'])
      expect((await project.run(command)).stdout, command).toContain(what);
    const doctor = await project.run('doctor');
    expect([doctor.code, doctor.stdout.includes('Nothing is failing')]).toEqual([2, false]);
    expect((await project.run('why')).all).toContain(what);
    database.exec(repair);
    await expect.poll(health).toEqual({ ok: true });
    await expect.poll(async () => (await project.json('queue', 'list')).length).toBe(0);
    expect(actor.accepted()).toHaveLength(n + 1);
  }
  expect(await findings(project)).toEqual({});
});

test('a frozen daemon is named as such, with the way out', async () => {
  const project = await createProject(wiring((await startServer()).url));
  await project.apply();
  process.kill(project.daemon().pid, 'SIGSTOP');
  const results = await Promise.all(['status', 'why', 'doctor'].map((command) => project.run(command)));
  for (const { all } of results) expect(all).toMatch(/no answer in 10s.*orgloop stop --force/s);
  await project.ok('stop', '--force');
});
