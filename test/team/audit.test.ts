import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { controlClient } from '../../src/control/client';
import { Calls } from '../../src/daemon/calls/calls';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';
import { createProject } from '../support/project';
import { wiring } from '../support/wiring';

/** Two teams, each with a paused route that has one wake queued. */
async function createTeams() {
  const { url } = await startServer();
  const project = await createClockedProject(
    {
      'orgloop.yaml': {
        sources: [{ id: 'in', connector: 'webhook' }],
        loggers: [{ name: 'file', type: 'file', config: { path: 'log.jsonl' } }],
        defaults: { log_level: 'error' },
        modules: ['web', 'api'].map((name) => ({ name, source: './team', inputs: { from: 'in' } })),
      },
      'team/module.yaml': {
        inputs: { from: { type: 'string' } },
        actors: [{ id: 'agent', connector: 'webhook', config: { url } }],
        routes: [{ name: 'reviews', when: { source: '${inputs.from}' }, then: { actor: 'agent' } }],
      },
    },
    { USER: 'ada' },
  );
  await project.ok('pause', '*.reviews', '-m', 'incident 7');
  await project.post('in', {});
  await project.settle();
  const clientFor = (token, who = 'bob@laptop') => controlClient({ url: project.daemon().url, token }, { who });
  return Object.assign(project, { clientFor });
}

const failureOf = (call) =>
  call.then(
    () => 'allowed',
    ({ code, message }) => `${code}: ${message}`,
  );

test('a token does what its role and scope allow until it expires, and each change has an entry', async () => {
  const project = await createTeams();
  const create = ['token', 'create', 'web', '--role', 'operate', '--scope', 'module.web', '--expires', '30d'];
  const { token } = await project.json(...create);
  const web = project.clientFor(token, 'root (token admin)');
  const outside = { address: ['route.web.reviews', 'route.api.reviews'], paused: false };
  expect(await failureOf(web.pause(outside))).toBe('forbidden: The token web may not change route.api.reviews');
  expect(await failureOf(web.discard({ route: 'api.reviews' }))).toContain('forbidden');
  expect(await failureOf(web.discard({ route: 'api.reviews', scope: ['route.api.reviews'] }))).toContain('forbidden');
  for (const method of ['apply', 'stop', 'emit', 'createToken', 'revokeToken', 'tokens'])
    expect(await failureOf(web[method]({})), method).toContain('may only read and operate');

  const env = { ORGLOOP_URL: project.daemon().url, ORGLOOP_TOKEN: token, USER: 'bob' };
  const discarded = await project.spawn(['queue', 'discard', '--all', '--message', 'spam\u001b[2J'], { env }).done;
  expect(discarded.all).toContain('Discarded 1 item');
  expect(await project.api().queue({ limit: 9 })).toMatchObject([{ route: 'api.reviews' }]);
  expect(await web.discard({})).toEqual({ count: 0 });
  await web.pause({ address: 'route.web.reviews', paused: false });

  const { entries } = await project.json('audit');
  expect(entries).toMatchObject([
    { action: 'resume', who: 'root (claims token admin)', token: 'web', details: { nodes: ['route.web.reviews'] } },
    { action: 'discard', who: expect.stringMatching(/^bob@/), token: 'web', details: { count: 1 } },
    { action: 'token.create', details: { name: 'web', role: 'operate', scope: ['module.web'] } },
    { action: 'pause', message: 'incident 7', details: { nodes: ['route.api.reviews', 'route.web.reviews'] } },
    { action: 'apply', who: expect.stringMatching(/^ada@/), details: { serial: 1 } },
  ]);
  expect((await project.ok('audit')).stdout).toMatch(/bob@\S+ +web +discard .*count 1 "spam\\u001b\[2J"/);
  const usedAt = project.clock.now();

  await project.restart(31 * 86_400_000);
  expect(await failureOf(project.clientFor(token).status())).toContain('unauthorized: The token web expired');
  expect(await project.api().tokens()).toMatchObject([{ name: 'web', lastUsedAt: usedAt }]);
  expect(await project.api().audit({ limit: 9 })).toHaveLength(5);
  expect(await project.api().audit({ since: usedAt + 1, limit: 9 })).toEqual([]);
  const logged = project
    .read('log.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(logged.filter(({ phase }) => phase === 'audit').map(({ metadata }) => metadata.id)).toEqual(
    entries.map(({ id }) => id).reverse(),
  );
});

test('an apply token with a scope changes only its own nodes', async () => {
  const project = await createTeams();
  const { token } = await project.api().createToken({ name: 'web-ci', role: 'apply', scope: ['module.web'] });
  const env = { ORGLOOP_URL: project.daemon().url, ORGLOOP_TOKEN: token };
  const apply = () => project.spawn(['apply', '--auto-approve'], { env }).done;
  const module = project.read('team/module.yaml');
  project.write({ 'team/module.yaml': module.replace('name: reviews', 'name: reviews\n    description: Ours') });
  expect((await apply()).stderr).toContain('may not change route.api.reviews');
  project.write({
    'web/module.yaml': project.read('team/module.yaml'),
    'team/module.yaml': module,
    'orgloop.yaml': project.read('orgloop.yaml').replace('./team', './web'),
  });
  expect((await apply()).stdout).toContain('Revision 2 is live');
  expect(await failureOf(project.clientFor(token).createToken({ name: 'all', role: 'apply' }))).toContain('forbidden');
});

test('commands take a glob or a module, and suggest one', async () => {
  const project = await createTeams();
  const [queued, bare, ofModule, events, inspected, why] = await Promise.all([
    project.json('queue', 'list', '--route', 'module.web'),
    project.run('pause', 'reviews'),
    project.run('queue', 'retry', '--route', 'web'),
    project.json('events', 'list', '--actor', '*.agent'),
    project.json('inspect', 'route.*.reviews'),
    project.json('why', '--route', 'module.web'),
  ]);
  expect(queued).toMatchObject([{ route: 'web.reviews' }]);
  expect(bare.stderr).toContain('Did you mean "*.reviews"?');
  expect(ofModule.stderr).toContain('Did you mean "module.web"?');
  expect(why.routes).toMatchObject([{ route: 'web.reviews' }]);
  expect(JSON.stringify(events)).toContain('api.reviews');
  expect(inspected.map(({ address }) => address).sort()).toEqual(['route.api.reviews', 'route.web.reviews']);
  expect((await project.json('pause', 'module.web')).addresses.sort()).toEqual([
    'actor.web.agent',
    'route.web.reviews',
  ]);
  expect((await project.run('queue', 'discard', '--route', 'module.none')).stderr).toContain('No route matches');
  expect(await project.json('queue', 'discard', '--route', '*.reviews')).toMatchObject({ count: 2 });
});

test('a change is not made unless its entry is stored, and a failure halfway leaves the entry', async () => {
  const seen = [];
  const trail = {
    begin: async () => void seen.push('begin'),
    finish: async ({ unfinished }) => void seen.push(unfinished ? 'unfinished' : 'done'),
  };
  const discard = async () => {
    seen.push('change');
    throw new Error('The disk is full');
  };
  const api = new Calls({ clock: { now: () => 0 } }, { discard }, trail).apiFor({ who: 'ada', role: 'operate' });
  await expect(api.discard({})).rejects.toThrow('full');
  trail.begin = () => Promise.reject(new Error('No entry'));
  await expect(api.discard({})).rejects.toThrow('No entry');
  expect(seen).toEqual(['begin', 'change', 'unfinished']);
});

test('a restore revives no token and forgets no entry, even over a database that is damaged or gone', async () => {
  const { url } = await startServer();
  const project = await createProject(wiring(url));
  await project.apply();
  const api = () => controlClient(project.daemon(), { who: 'ada' });
  for (const name of ['kept', 'revoked']) await api().createToken({ name, role: 'read' });
  await project.ok('state', 'backup', 'saved.db');
  await api().revokeToken({ name: 'revoked' });
  await api().createToken({ name: 'later', role: 'read' });
  const state = async () => ({
    tokens: (await api().tokens()).map(({ name }) => name),
    actions: (await api().audit({ limit: 99 })).map(({ action }) => action).reverse(),
  });

  await project.ok('state', 'restore', 'saved.db', '--auto-approve', '-m', 'drill');
  const actions = ['apply', 'token.create', 'token.create', 'token.revoke', 'token.create', 'restore', 'stop'];
  expect(await state()).toEqual({ tokens: ['kept', 'later'], actions });

  const database = join(project.dir, '.orgloop/orgloop.db');
  for (const spoil of [() => writeFileSync(database, 'x'.repeat(9000)), () => rmSync(database)]) {
    await project.ok('stop');
    spoil();
    await project.ok('state', 'restore', 'saved.db', '--auto-approve');
    await project.ok('start', '--resume', '--daemon');
    actions.push('stop', 'restore');
    expect(await state()).toEqual({ tokens: ['kept'], actions });
  }

  // A daemon that has already run on a new machine knows as little about these tokens as an empty folder does.
  const elsewhere = await createProject(wiring(url));
  await elsewhere.apply();
  const restore = (place) => place.ok('state', 'restore', join(project.dir, 'saved.db'), '--auto-approve');
  expect((await restore(elsewhere)).stdout).toContain('Its tokens work again');
  expect((await restore(project)).stdout).not.toContain('Its tokens work again');
});
