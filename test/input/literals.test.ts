// Secrets that are written in the YAML: no file or reply may hold a digest from which one could be guessed.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { digest } from '../../src/base/digest';
import { startServer } from '../support/http';
import { createProject, ROOT } from '../support/project';
import { range, wiring } from '../support/wiring';

const PASSWORDS = ['one', 'two', 'three', 'four', 'five'].map((word) => `hunter-${word}`);

const tracesIn = (text) => PASSWORDS.filter((each) => text.includes(each) || text.includes(digest(each).slice(0, 16)));

function tracesUnder(dir, ...except) {
  return readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !['orgloop.yaml', ...except].includes(entry.name))
    .flatMap(({ parentPath, name }) =>
      tracesIn(readFileSync(join(parentPath, name), 'latin1')).map((trace) => `${name}: ${trace}`),
    );
}

const changedFields = (plan) => plan.actors.flatMap(({ fields }) => fields.map(({ path }) => path));

test('a changed password shows in every plan that can tell, and nothing holds its digest', async () => {
  const actor = await startServer();
  const withPassword = (token) =>
    wiring(actor.url, {
      actor: { config: { auth: { type: 'bearer', token }, headers: { 'X-Api-Key': 'hunter-one' } } },
    });
  const project = await createProject(withPassword('hunter-one'));
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@b', ...args], { cwd: project.dir });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'first');
  await project.apply();
  const elsewhere = await createProject({
    ...withPassword('hunter-two'),
    'copy.json': project.read('.orgloop/state.json'),
  });
  const plans = () =>
    Promise.all(
      [[], ['--base', 'HEAD'], ['--state', '.orgloop/state.json']].map((flags) => project.json('plan', ...flags)),
    );

  expect((await plans()).map(changedFields)).toEqual([[], [], []]);
  project.write(withPassword('hunter-two'));
  const changed = await plans();
  expect(changed.map(changedFields)).toEqual(Array(3).fill(['config.auth.token']));
  expect(await elsewhere.json('plan', '--state', 'copy.json')).toMatchObject({
    summary: { change: 0 },
    risks: [{ code: 'not-compared', address: 'actor.agent' }],
  });

  await project.ok('stop');
  expect(changedFields(await project.json('plan', '--out', 'saved.plan'))).toEqual(['config.auth.token']);
  project.write(withPassword('hunter-three'));
  expect((await project.run('apply', 'saved.plan')).stderr).toContain('a secret written in the YAML is unknown');
  project.write(withPassword('hunter-two'));
  await project.ok('apply', 'saved.plan');
  expect(changedFields(await project.json('plan'))).toEqual([]);
  await project.post('in', {});
  await expect.poll(() => actor.requests[0]?.headers.authorization).toBe('Bearer hunter-two');
  await project.ok('rollback', '--auto-approve');
  await project.post('in', {});
  await expect.poll(() => actor.requests[1]?.headers.authorization).toBe('Bearer hunter-one');

  const { url, token } = project.daemon();
  const call = async (method, argument) => {
    const init = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(argument) };
    return (await (await fetch(`${url}/v1/${method}`, init)).json()).result;
  };
  const state = await call('state', {});
  const [name] = /literal\.\w+/.exec(JSON.stringify(state));
  const candidates = [...Array(50).fill('wrong'), 'hunter-one'].map((value) => ({ name, value }));
  expect(await call('sameLiterals', { candidates })).not.toContain(true);
  expect([...tracesIn(JSON.stringify([state, changed])), ...tracesUnder(project.dir)]).toEqual([]);
});

test('the cache of a large project is the same whatever its password', async () => {
  const routes = range(500).map((n) => ({ name: `r${n}`, when: { source: 'in' }, then: { actor: 'agent' } }));
  const project = await createProject({ 'routes/all.yaml': { routes } });
  const cacheWith = async (secret) => {
    project.write({ ...wiring('http://127.0.0.1:1', { source: { config: { secret } } }), '.orgloop/routes.cache': '' });
    await project.ok('validate');
    return JSON.parse(project.read('.orgloop/routes.cache'));
  };
  expect(await cacheWith('hunter-one')).toEqual(await cacheWith('hunter-two'));
});

test('the digests of format 1 go, and its state file and saved plan still work', async () => {
  const stored = (name) => readFileSync(join(ROOT, 'test/fixtures/format-1-secrets', name));
  const actor = await startServer();
  const project = await createProject(
    {
      ...Object.fromEntries(
        ['orgloop.db', 'state.json', 'literals.key'].map((name) => [`.orgloop/${name}`, stored(name)]),
      ),
      'orgloop.yaml': stored('orgloop.yaml'),
      'saved.plan': stored('saved.plan'),
      'old.json': stored('state.json'),
    },
    { AGENT_URL: actor.url },
  );
  expect(tracesIn(stored('orgloop.db').toString('latin1'))).toHaveLength(4);
  await project.ok('start', '--resume', '--daemon');
  const unchanged = { summary: { add: 0, change: 0, remove: 0 }, risks: [] };
  expect(await project.json('plan')).toMatchObject(unchanged);
  expect(await project.json('plan', '--state', 'old.json')).toMatchObject(unchanged);

  project.write({ 'orgloop.yaml': project.read('orgloop.yaml').replace('hunter-four', 'hunter-five') });
  const again = await project.json('plan', '--state', 'old.json', '--out', 'new.plan');
  expect(changedFields(again)).toEqual(['config.headers.X-Api-Key']);
  await project.ok('apply', 'saved.plan');
  expect(await project.json('plan')).toMatchObject(unchanged);
  const sent = async (index) => {
    await project.spawn(['emit', 'in', '-'], { input: '{"payload": {}}' }).done;
    await expect.poll(() => actor.requests.length).toBe(index + 1);
    return [actor.requests[index].headers.authorization, actor.requests[index].headers['x-api-key']];
  };
  expect(await sent(0)).toEqual(['Bearer hunter-two', 'hunter-five']);
  await project.ok('rollback', '1', '--auto-approve');
  expect(await sent(1)).toEqual(['Bearer hunter-two', 'hunter-three']);
  expect(tracesUnder(project.dir, 'saved.plan', 'old.json')).toEqual([]);
});
