import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/base/clock';
import { builtIns } from '../../src/generated/plugins';
import { findBroughtBack } from '../../src/plan/brought-back';
import { diffGraphs } from '../../src/plan/diff';
import { Catalog } from '../../src/sdk/catalog';
import { pullRequestOf } from '../../src/services/apply/authorship';
import { commitOf } from '../../src/services/apply/commit';
import { examineHere } from '../../src/services/project/compile';
import { createClockedProject } from '../support/daemon';
import { startServer } from '../support/http';
import { scratchDir, writeFiles } from '../support/project';
import { wiring } from '../support/wiring';

test('a rollback holds against later applies until its risk is accepted, and the history tells of it', async () => {
  const { url } = await startServer();
  const files = (budget, more = {}, route = {}) => wiring(url, { route: { wake: { budget }, ...route }, ...more });
  const project = await createClockedProject(files('5/1h'), { USER: 'ada' });
  await project.ok('pause', 'main');
  await project.post('in', {});
  await project.apply(files('50/1h'));
  const bad = await project.json('show', '2');
  expect(bad.routes[0].fields).toMatchObject([{ path: 'wake.budget', before: '5/1h', after: '50/1h' }]);
  expect(bad.risks).toMatchObject([{ code: 'budget-raised' }]);
  await project.ok('rollback', '--auto-approve', '--message', 'too costly');

  // The next merge edits something else in the same route.
  const next = (more) => files('50/1h', more, { description: 'Orders' });
  project.write(next());
  const refused = await project.run('apply', '--auto-approve');
  expect(refused.code).toBe(1);
  expect(refused.stderr).toMatch(/ada@.* rolled back in revision 3, saying "too costly": route.main \(wake.budget\)/);
  await project.ok('plan', '--out', 'next.plan');
  expect((await project.run('apply', 'next.plan')).stderr).toContain('Nothing was applied');
  await project.ok('plan', '--state', '.orgloop/state.json', '--out', 'blind.plan');
  expect((await project.run('apply', 'blind.plan')).stderr).toContain('rolled back in revision 3');
  const drift = (await project.json('doctor', '--offline')).checks.find(({ name }) => name === 'drift');
  expect(JSON.stringify(drift)).toContain('rolled back');
  expect(JSON.stringify(drift)).not.toContain('orgloop apply');

  const [risk] = /rolled-back-\w+/.exec(refused.stderr);
  project.write(next({ accept: [{ risk, reason: 'The budget is agreed now' }] }));
  project.env.ORGLOOP_PULL_REQUEST = 'https://git.example.com/pull/7';
  await project.ok('apply', '--auto-approve', '-m', 'agreed');
  const [route] = await project.api().rollbackHolds({ addresses: ['route.main'] });
  expect(route.nodes).toEqual([]);

  expect((await project.ok('history')).stdout).toMatch(/^4 .*changed route.main "agreed" https:\S+pull\/7$/m);
  const shown = (await project.ok('show', '4')).stdout;
  expect(shown).toMatch(/The plan of revision 4, which ada@.* applied at .*pull\/7, saying "agreed"/);
  expect(shown).toContain('The budget is agreed now');
  expect((await project.run('show', '9')).stderr).toContain('no revision 9');
});

const graphOf = (fields) => {
  const { prompt, ...rest } = fields ?? {};
  const file = prompt === undefined ? {} : { with: { prompt_file: { path: 'p.md', digest: prompt } } };
  const nodes = fields ? { 'route.a': { kind: 'route', name: 'a', ...rest, ...file } } : {};
  return { settings: {}, nodes, files: prompt === undefined ? {} : { [prompt]: prompt } };
};

test.each([
  ['the same value', { n: 1 }, { n: 2 }, { n: 2 }, ['n']],
  ['another value', { n: 1 }, { n: 2 }, { n: 3 }, undefined],
  ['another field', { n: 1 }, { n: 2 }, { n: 1, m: 1 }, undefined],
  ['a field removed again', { n: 1 }, {}, { m: 1 }, ['n']],
  ['an item among new ones', { l: [1] }, { l: [1, 2] }, { l: [1, 2, 3] }, ['l']],
  ['only a new item', { l: [1] }, { l: [1, 2] }, { l: [1, 3] }, undefined],
  ['an item removed again', { l: [1, 2] }, { l: [1] }, { l: [1, 3] }, ['l']],
  ['a line of a prompt', { prompt: 'a\n' }, { prompt: 'a\nbad\n' }, { prompt: 'new\na\nbad\n' }, ['with.prompt_file']],
  ['a prompt that is mended', { prompt: 'a\n' }, { prompt: 'bad\n' }, { prompt: 'good\n' }, undefined],
  ['a node added again', undefined, { n: 1 }, { n: 2 }, []],
  ['a node removed again', { n: 1 }, undefined, undefined, []],
])('what an apply brings back: %s', (_name, good, bad, next, fields) => {
  const [restored, undone, desired] = [good, bad, next].map(graphOf);
  const nodes = [{ address: 'route.a', undone: undone.nodes['route.a'], restored: restored.nodes['route.a'] }];
  const holds = [{ rollback: { serial: 3 }, nodes, files: { ...undone.files, ...restored.files } }];
  expect(findBroughtBack(holds, restored, diffGraphs(restored, desired))[0]?.parts[0].fields).toEqual(fields);
});

test('a commit is dirty when a file of the graph differs from it, wherever that file is', async () => {
  const root = scratchDir();
  const route = (name) => ({ name, when: { source: 'in' }, then: { actor: 'agent' } });
  const manifest = wiring('https://agent.example.com', { route: { with: { prompt_file: '../shared/a prompt.md' } } });
  writeFiles(root, {
    'app/orgloop.yaml': manifest['orgloop.yaml'],
    'app/routes/more.yaml': { routes: [route('more')] },
    'shared/a prompt.md': 'Review it',
    'shared/other.md': 'Unused',
  });
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd: root });
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'First');
  const host = {
    cwd: join(root, 'app'),
    env: {},
    clock: systemClock,
    plugins: new Catalog(builtIns()),
    version: 'test',
  };
  const isDirtyAfter = async (edit) => {
    edit();
    const commit = await commitOf(await examineHere(host));
    git('checkout', '-q', '.');
    git('clean', '-qfd');
    return /^[0-9a-f]{12}(-dirty)?$/.exec(commit)[1] !== undefined;
  };
  expect(await isDirtyAfter(() => writeFiles(root, { 'shared/other.md': 'x', 'app/next.plan': 'x' }))).toBe(false);
  expect(await isDirtyAfter(() => writeFiles(root, { 'shared/a prompt.md': 'Merge it' }))).toBe(true);
  expect(await isDirtyAfter(() => writeFiles(root, { 'app/routes/new/b.yaml': { routes: [route('b')] } }))).toBe(true);
  expect(await isDirtyAfter(() => rmSync(join(root, 'app/routes'), { recursive: true }))).toBe(true);
});

test('the pull request is found after a merge, on GitHub and on GitLab', () => {
  const onGitHub = (message) => {
    const dir = scratchDir();
    writeFiles(dir, { 'event.json': JSON.stringify({ head_commit: { message } }) });
    return pullRequestOf({ env: { GITHUB_EVENT_PATH: join(dir, 'event.json'), GITHUB_REPOSITORY: 'acme/wiring' } });
  };
  expect(onGitHub('Merge pull request #12 from acme/more\n\nSee (#3)')).toBe('https://github.com/acme/wiring/pull/12');
  expect(onGitHub('Revert "More (#12)" (#13)')).toBe('https://github.com/acme/wiring/pull/13');
  expect(onGitHub('Fix #12')).toBeUndefined();
  const env = { GITLAB_CI: 'true', CI_PROJECT_URL: 'https://gitlab.com/a/b' };
  expect(pullRequestOf({ env: { ...env, CI_COMMIT_MESSAGE: 'Merge branch\n\nSee merge request a/b!4' } })).toBe(
    'https://gitlab.com/a/b/-/merge_requests/4',
  );
});
