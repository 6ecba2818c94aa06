import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject } from '../support/project';
import { changesOf, commitAll, git, manifest, route } from './support';

const URL = 'https://agent.example/wake';

test('a module package that a ref has at another version, or that is gone, never reads as no changes', async () => {
  const locked = (version, other) => ({
    'package-lock.json': JSON.stringify({
      packages: { 'node_modules/@acme/team': { version }, 'node_modules/other': { version: other } },
    }),
  });
  const project = await createProject({
    ...locked('1.0.0', '1.0.0'),
    '.gitignore': 'node_modules\n',
    'org/orgloop.yaml': manifest(URL, { modules: [{ name: 'team', source: '@acme/team' }] }),
    'node_modules/@acme/team/module.yaml': { routes: [route('r')] },
  });
  commitAll(project);
  const plan = () => project.run('plan', '-c', 'org', '--base', 'HEAD', '--format', 'markdown', '--fail-on', 'risk');
  const incomplete = (cause) => ({
    code: 1,
    stdout: expect.stringMatching(`^## OrgLoop plan: incomplete[^]*${cause}`),
  });

  project.write(locked('1.0.0', '2.0.0'));
  expect(await plan()).toMatchObject({ code: 0, stdout: expect.stringContaining('plan: no changes') });
  project.write(locked('2.0.0', '1.0.0'));
  expect(await plan()).toMatchObject(incomplete('`@acme/team` has another version'));

  rmSync(join(project.dir, 'node_modules'), { recursive: true });
  project.write({ 'org/orgloop.yaml': manifest(URL) });
  expect(await plan()).toMatchObject(incomplete('No package'));
});

test('a submodule is read at the commit that the ref pins, and is never taken for an empty folder', async () => {
  const shared = await createProject({ 'a.yaml': { routes: [route('kept'), route('gone')] } });
  commitAll(shared);
  const project = await createProject({ 'org/orgloop.yaml': manifest(URL) });
  commitAll(project);
  git(project, '-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', shared.dir, 'org/routes');
  commitAll(project);
  project.write({ 'org/routes/a.yaml': { routes: [route('kept')] } });
  const plan = await project.json('plan', '-c', 'org', '--base', 'HEAD');
  expect([Object.keys(changesOf(plan)), plan.risks]).toEqual([['route.gone'], []]);

  git(project, 'submodule', '--quiet', 'deinit', '--force', '--all');
  expect((await project.run('validate', '-c', 'org')).all).toContain('routes is a submodule that is not checked out');
});

test('only texts that git holds are printed, whatever a change does to .gitignore', async () => {
  const project = await createProject({
    '.gitignore': '*.json\n',
    '.npmrc': '',
    'old.md': 'Old',
    'org/orgloop.yaml': manifest(URL, { routes: [route('old', 'agent', { with: { prompt_file: '../old.md' } })] }),
  });
  const base = commitAll(project);
  const prompts = ['../creds.json', 'link.md', '../.npmrc', '../old.md', 'né w.md'];
  const routes = prompts.map((prompt_file, n) => route(`r${n}`, 'agent', { with: { prompt_file } }));
  const transforms = [{ name: 't', type: 'script', script: '../login.sh' }];
  project.write({ '.gitignore': '', 'org/orgloop.yaml': manifest(URL, { routes, transforms }) });
  symlinkSync('../creds.json', join(project.dir, 'org/link.md'));
  commitAll(project);
  project.write({ 'creds.json': '{"data": "MARKER"}', '.npmrc': 'MARKER', 'login.sh': '#!/bin/sh\nMARKER' });
  project.write({ 'old.md': 'An edit', 'org/né w.md': 'A new prompt' });
  const plan = (...more) => project.run('plan', '-c', 'org', '--base', base, ...more);

  const { code, all } = await plan('--out', 'change.plan');
  expect([code, all + project.read('change.plan')]).toEqual([0, expect.not.stringMatching(/MARKER|A new prompt/)]);
  expect(all).toContain('An edit');
  expect(all).toContain('né w.md is not shown');
  git(project, 'add', 'org/né w.md');
  expect(await plan('--fail-on', 'risk')).toMatchObject({ code: 1, all: expect.stringContaining('A new prompt') });

  project.write({ 'org/orgloop.yaml': manifest(URL, { routes: ['../creds.json'] }) });
  expect(await plan()).toMatchObject({ code: 1, all: expect.not.stringContaining('MARKER') });
});

test('a change cannot have a private file printed, or a program run', async () => {
  const project = await createProject({ 'repo/.gitignore': 'keys/\n*.json\n', 'repo/org/orgloop.yaml': manifest(URL) });
  const repository = { ...project, dir: join(project.dir, 'repo') };
  commitAll(repository);
  const named = ['../creds.json', 'keys/a.pem', 'prod.env', '.env.d/prod', 'state/literals.key'];
  project.write(Object.fromEntries(named.map((path) => [join('repo/org', path), 'MARKER'])));
  project.write({ 'outside/MARKER.yaml': '' });
  symlinkSync('keys/a.pem', join(repository.dir, 'org/link.md'));
  project.env.ORGLOOP_STATE_DIR = 'repo/org/state';
  const plan = (routes, ...more) => {
    project.write({ 'repo/org/orgloop.yaml': manifest(URL, { routes }) });
    return project.run('plan', '-c', 'repo/org', ...more);
  };
  const prompted = (prompt_file) => [route('all', 'agent', { with: { prompt_file } })];
  for (const routes of [...[...named, 'link.md', '../../outside/MARKE.yaml'].map(prompted), ['../../outside/*.yaml']]) {
    const { code, all } = await plan(routes, '--base', 'HEAD');
    expect([code, all]).toEqual([1, expect.not.stringContaining('MARKER')]);
  }

  const ran = join(project.dir, 'ran');
  project.write({
    'repo/org/HEAD': 'ref: refs/heads/main\n',
    'repo/org/objects/keep': '',
    'repo/org/refs/keep': '',
    'repo/org/config': `[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = touch ${ran}\n`,
  });
  expect([(await plan([route('all')], '--out', 'change.plan')).code, existsSync(ran)]).toEqual([0, false]);
});

test('a protected node cannot go with its flag, and the entry that is suggested for it can be pasted', async () => {
  const named = (name, more) => ({ 'orgloop.yaml': manifest(URL, { routes: [route(name, 'agent', more)] }) });
  const project = await createProject(named('a: [b], #c', { prevent_destroy: true }));
  commitAll(project);
  project.write(named('other'));
  expect(await project.run('plan', '--base', 'HEAD', '--format', 'github')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^::error title=prevent-destroy::/),
  });
  project.write(named('other', { prevent_destroy: true }));
  const [entry] = /\{ from.*\}/.exec((await project.run('plan', '--base', 'HEAD')).stderr);
  project.write({ 'routes/moved.yaml': `moved: [${entry}]` });
  expect((await project.json('plan', '--base', 'HEAD')).summary).toMatchObject({ move: 1, remove: 0 });
});

test('a replay in which the same events make fewer wakes does not say that nothing differs', async () => {
  const cooling = (cooldown) => ({
    'orgloop.yaml': manifest(URL, { routes: [route('all', 'agent', { wake: { mode: 'batch', cooldown } })] }),
  });
  const project = await createProject(cooling('5m'));
  commitAll(project);
  const lines = Array.from({ length: 60 }, (_, n) => {
    const event = { id: `evt_${n}`, source: 'inbound', type: 'resource.changed', provenance: {}, payload: {} };
    return JSON.stringify({ at: 7000 * n, exported_at: 7_200_000, bytes: 1, hops: 0, source: 'inbound', event });
  });
  project.write({ ...cooling('1h'), 'events.jsonl': lines.join('\n') });
  const { stdout } = await project.ok('plan', '--base', 'HEAD', '--replay-file', 'events.jsonl');
  expect(stdout).toMatch(/but in another number of wakes.*agent {2}3 → 2/s);
  expect((await project.run('plan', '--base', 'HEAD', '--replay', '1d')).stderr).toContain('--replay-file');
});
