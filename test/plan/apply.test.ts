import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort, startServer } from '../support/http';
import { createProject, isAlive } from '../support/project';
import { commitAll, manifest, route, webhookActor } from './support';

const withToken = (url) =>
  manifest(url, { actors: [webhookActor('agent', url, { auth: { type: 'bearer', token: '${TOKEN}' } })] });

/** Posts an event, and gives the request that it causes. */
async function wake(project, actor) {
  const count = actor.requests.length;
  expect((await project.post('inbound', { count })).status).toBe(200);
  await expect.poll(() => actor.requests.find(({ json }) => json.event.payload.count === count)).toBeDefined();
  return actor.requests.find(({ json }) => json.event.payload.count === count);
}

test('a first apply that is not approved, lacks a variable or finds its port taken leaves no daemon', async () => {
  const actor = await startServer();
  const project = await createProject({ 'orgloop.yaml': withToken(actor.url) });
  expect((await project.ok('plan')).stdout).toContain('Warning: TOKEN is not set');
  expect(await project.run('apply')).toMatchObject({ code: 1, stderr: expect.stringContaining('--auto-approve') });
  expect(existsSync(join(project.dir, '.orgloop'))).toBe(false);

  expect(await project.run('apply', '--auto-approve')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('TOKEN'),
  });
  expect(project.daemon()).toBeUndefined();

  project.write({ '.env': 'TOKEN=token\n' });
  const taken = await project.spawn(['apply', '--auto-approve'], { env: { ORGLOOP_PORT: String(actor.port) } }).done;
  expect(taken).toMatchObject({ code: 1, stderr: expect.stringContaining(String(actor.port)) });
  expect(project.daemon()).toBeUndefined();
  expect((await project.json('history')).revisions).toEqual([]);
});

test('a saved plan applies once, and of two made from one revision one wins', async () => {
  const { url } = await startServer();
  const project = await createProject({ 'orgloop.yaml': manifest(url) });
  await project.ok('plan', '--out', 'first.plan');
  expect((await project.json('apply', 'first.plan')).applied).toMatchObject({ serial: 1, daemon_started: true });
  expect(await project.json('apply', 'first.plan')).toMatchObject({ code: 'stale-plan' });

  for (const name of ['a', 'b']) {
    project.write({ 'orgloop.yaml': manifest(url, { routes: [route('all'), route(name)] }) });
    await project.ok('plan', '--out', `${name}.plan`);
  }
  project.write({ 'orgloop.yaml': manifest(url), 'edited.plan': project.read('a.plan').replace('"agent"', '"other"') });
  expect((await project.json('apply', '--auto-approve')).applied).toMatchObject({ serial: 1, changed: false });
  expect((await project.json('apply', 'edited.plan')).error).toContain('has been changed');
  expect((await project.json('apply', 'orgloop.yaml')).error).toContain('is not a saved plan');

  expect(await project.json('plan', '--out', 'orgloop.yaml')).toMatchObject({ code: 'file-exists' });

  // With the daemon stopped, both also try to start it.
  await project.ok('stop');
  const results = await Promise.all(['a.plan', 'b.plan'].map((file) => project.json('apply', file)));
  expect(results.map(({ applied, code }) => applied?.serial ?? code).sort()).toEqual([2, 'stale-plan']);
});

test('a new value in .env takes effect on a reload, which applies nothing else, and on a restart', async () => {
  const actor = await startServer();
  const project = await createProject({ 'orgloop.yaml': withToken(actor.url), '.env': 'TOKEN=one\n' });
  await project.apply();
  const shadowed = await project.spawn(['plan'], { env: { TOKEN: 'only-in-this-shell' } }).done;
  expect(shadowed.stdout).toMatch(/TOKEN has a value in this shell that the daemon cannot see.*No changes/s);

  project.write({
    '.env': 'TOKEN=two\n',
    'routes/more.yaml': { routes: [route('more', 'agent', { wake: { mode: 'digest' } })] },
  });
  expect((await wake(project, actor)).headers.authorization).toBe('Bearer one');
  expect((await project.ok('env', 'reload')).stdout).toContain('TOKEN (value changed)');
  expect((await wake(project, actor)).headers.authorization).toBe('Bearer two');
  expect((await project.json('plan')).summary).toEqual({ add: 1, change: 0, remove: 0 });
  expect((await project.json('env', 'reload')).applied).toMatchObject({ serial: 2, changed: false });

  for (const [token, ...flags] of [['three'], ['four', '--resume']]) {
    await project.ok('stop');
    project.write({ '.env': `TOKEN=${token}\n` });
    await project.ok('start', '--daemon', '--force', ...flags);
    expect((await wake(project, actor)).headers.authorization).toBe(`Bearer ${token}`);
  }
});

test('history says who applied what, and a rollback restores the prompt and undoes a rename', async () => {
  const actor = await startServer();
  const yaml = (name, more = {}) =>
    manifest(actor.url, { routes: [route(name, 'agent', { with: { prompt_file: 'sop.md' } })], ...more });
  const project = await createProject({ 'orgloop.yaml': yaml('old'), 'sop.md': 'First prompt' }, { USER: 'sam' });
  expect((await project.run('rollback', '--auto-approve')).stderr).toContain('Nothing has been applied');
  const commit = commitAll(project).slice(0, 12);
  await project.apply();
  await project.apply({ 'sop.md': 'Second prompt' });
  expect((await project.run('rollback')).code).toBe(1);
  expect((await project.run('rollback', '9', '--auto-approve')).stderr).toContain('no revision 9');
  expect((await wake(project, actor)).json.launch_prompt).toBe('Second prompt');

  expect((await project.ok('rollback', '--auto-approve')).stdout).toContain('+ First prompt');
  expect((await wake(project, actor)).json.launch_prompt).toBe('First prompt');

  const renamed = yaml('new', { moved: [{ from: 'route.old', to: 'route.new' }] });
  await project.apply({ 'orgloop.yaml': renamed, 'sop.md': 'First prompt' });
  expect((await project.json('rollback', '3', '--auto-approve')).summary).toEqual({
    add: 0,
    change: 0,
    move: 1,
    remove: 0,
  });
  await project.ok('stop');
  expect((await project.json('history')).revisions).toMatchObject([
    { serial: 5, summary: 'Rollback to 3: moved route.old' },
    { serial: 4, summary: 'moved route.new' },
    { serial: 3, summary: 'Rollback to 1: changed route.old' },
    { serial: 2, commit: `${commit}-dirty` },
    { serial: 1, commit, who: expect.stringMatching(/^sam@/), summary: 'added 3 nodes' },
  ]);
});

test('start runs in its own process until a signal, takes a second start as an apply, and resumes without YAML', async () => {
  const actor = await startServer();
  const project = await createProject({ 'orgloop.yaml': manifest(actor.url) });
  for (const [signal, flag] of [
    ['SIGINT', '--force'],
    ['SIGTERM', '--resume'],
  ]) {
    const { child, output, done } = project.spawn(['start', flag]);
    await expect.poll(() => output.all).toContain('Ctrl-C');
    expect(project.daemon().pid).toBe(child.pid);
    await wake(project, actor);
    if (flag === '--force') {
      project.write({ 'orgloop.yaml': manifest(`${actor.url}/v2`) });
      expect(await project.json('start')).toMatchObject({ mode: 'existing', pid: child.pid, serial: 2 });
      expect(await project.json('start', '--resume', '--daemon')).toMatchObject({ code: 'already-running' });
      project.write({ 'orgloop.yaml': 'routes: [' });
    }
    expect((await wake(project, actor)).url).toBe('/v2');
    child.kill(signal);
    expect((await done).code).toBe(0);
  }
});

test.each([
  ['stop', 'running'],
  ['stop --force', 'running'],
  ['stop', 'down again'],
])('a supervised daemon comes back after a crash, but not after %s while it is %s', async (stop, state) => {
  const actor = await startServer();
  const project = await createProject({ 'orgloop.yaml': manifest(actor.url) });
  const { child, output, done } = project.spawn(['start', '--supervised', '--force']);
  await expect.poll(() => output.all).toContain('Ctrl-C');
  const { pid } = project.daemon();
  await project.crash();
  await expect.poll(() => project.daemon()?.pid !== pid && project.daemon()?.hookUrl).toBeTruthy();
  await wake(project, actor);

  const second = project.daemon().pid;
  // Held still, so that it cannot restart the daemon before the command has run.
  child.kill('SIGSTOP');
  if (state !== 'running') await project.crash();
  await project.ok(...stop.split(' '));
  child.kill('SIGCONT');
  expect((await done).code).toBe(0);
  expect([isAlive(second), project.daemon()]).toEqual([false, undefined]);
});

test('a daemon with no checkout is planned, applied and rolled back from another machine', async () => {
  const actor = await startServer();
  const address = `127.0.0.1:${await freePort()}`;
  const server = await createProject({ '.env': 'TOKEN=on-the-server\n' });
  expect(await server.json('start', '--resume', '--daemon')).toMatchObject({ code: 'nothing-applied' });
  server.env.ORGLOOP_CONTROL_ADDR = address;
  await server.ok('start', '--resume', '--daemon');
  const [read, apply] = await Promise.all(
    ['read', 'apply'].map(async (role) => (await server.json('token', 'create', role, '--role', role)).token),
  );

  const files = { 'orgloop.yaml': withToken(actor.url) };
  const checkout = await createProject(files, { ORGLOOP_URL: `http://${address}`, ORGLOOP_TOKEN: read });
  expect(await checkout.json('plan')).toMatchObject({ warnings: [], summary: { add: 3 } });
  expect((await checkout.run('apply', '--auto-approve')).code).toBe(1);
  checkout.env.ORGLOOP_TOKEN = apply;
  await checkout.apply();
  await checkout.apply({ 'orgloop.yaml': withToken(`${actor.url}/v2`) });
  await checkout.ok('rollback', '--auto-approve');
  expect(await wake(server, actor)).toMatchObject({ url: '/', headers: { authorization: 'Bearer on-the-server' } });
  expect((await checkout.json('history')).revisions).toHaveLength(3);
  expect(existsSync(join(checkout.dir, '.orgloop'))).toBe(false);

  const elsewhere = await createProject({}, { ORGLOOP_URL: `http://${address}`, ORGLOOP_TOKEN: read });
  for (const place of [elsewhere, server]) {
    expect((await place.ok('routes')).stdout).toMatch(/inbound.*agent/);
    expect((await place.ok('inspect', 'agent')).stdout).toContain(actor.url);
    expect((await place.ok('env', 'check')).stdout).toContain('TOKEN');
  }
});
