import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compileBase } from '../../src/services/plan/compile-base';
import { compileHere } from '../../src/services/project/compile';
import { scratchDir, writeFiles } from '../support/project';
import { aRoute, codes, ENDS, plugins } from './support';

const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd });
function commit(dir, files, tag) {
  writeFiles(dir, files);
  git(dir, 'add', '-A');
  git(dir, 'commit', '-qm', tag);
  git(dir, 'tag', tag);
}

test('a ref compiles from git alone to the graph that its checkout had', async () => {
  const root = scratchDir();
  const host = { cwd: join(root, 'ops/é [1]'), env: {}, plugins };
  git(root, 'init', '-q');
  commit(root, { '.gitignore': 'node_modules\n' }, 'before');
  writeFiles(root, {
    'shared/review.md': 'Review it.\r\n',
    'packages/ours/module.yaml': { routes: [aRoute('ours', { with: { prompt_file: 'say.md' } })] },
    'packages/ours/say.md': 'Then.',
    'node_modules/theirs/module.yaml': { routes: [aRoute('theirs')] },
  });
  symlinkSync('../packages/ours', join(root, 'node_modules/ours'));
  mkdirSync(host.cwd, { recursive: true });
  symlinkSync('../../shared', join(host.cwd, 'sops'));
  const modules = ['ours', 'theirs'].map((name) => ({ name, source: name }));
  writeFiles(host.cwd, {
    'orgloop.yaml': { ...ENDS, modules, transforms: ['steps/*.yaml'] },
    'steps/a.yaml': { transforms: [{ name: 'run', script: 'run.sh' }] },
    'steps/run.sh': '#!/bin/sh\ncat\n',
    'routes/deep/a b.YML': {
      routes: [aRoute('r', { transforms: [{ ref: 'run' }], with: { prompt_file: 'sops/review.md' } })],
    },
  });
  commit(root, {}, 'good');
  const { graph } = await compileHere(host);
  expect(Object.keys(graph.nodes)).toHaveLength(6);
  commit(host.cwd, { 'routes/bad.yaml': { routes: [aRoute('bad', { then: { actor: 'nobody' } })] } }, 'bad');

  for (const path of ['shared', 'ops/é [1]/routes', 'ops/é [1]/steps']) rmSync(join(root, path), { recursive: true });
  writeFiles(root, { 'packages/ours/say.md': 'Now.' });
  const status = git(root, 'status', '--porcelain').toString();
  expect(await compileBase(host, 'good')).toMatchObject({ graph, diagnostics: [] });
  expect((await compileBase(host, 'before')).graph.nodes).toEqual({});
  expect(codes(await compileBase(host, 'bad'))).toEqual(['unknown-actor']);
  expect(git(root, 'status', '--porcelain').toString()).toBe(status);
  await expect(compileBase(host, '--output=x')).rejects.toMatchObject({ code: 'unknown-ref' });

  const shallow = join(scratchDir(), 'clone');
  git(root, 'clone', '-q', '--depth=1', '--no-tags', `file://${root}`, shallow);
  await expect(compileBase({ ...host, cwd: join(shallow, 'ops/é [1]') }, 'HEAD~1')).rejects.toMatchObject({
    code: 'shallow-clone',
    help: expect.stringContaining('git fetch --unshallow'),
  });
});
