import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, scratchDir } from './support/project';

const read = (file) => readFileSync(join(ROOT, file), 'utf8');

test('the package ships the licence of each library that is in a bundle or a binary, and of no tool', () => {
  expect(JSON.parse(read('package.json')).files).toContain('THIRD_PARTY_NOTICES');
  const [, ...parts] = read('THIRD_PARTY_NOTICES').split(/^={100}$/m);
  const titles = parts.filter((_, index) => index % 2 === 0);
  const texts = parts.filter((_, index) => index % 2 === 1);
  const names = titles.map((title) => title.trim().split(/,? /)[0]);
  const bundled = ['@oclif/core', 'execa', 'undici', 'ink', 'yoga-layout', 'jq-wasm', 'jq', 'Oniguruma', 'SQLite'];
  expect(names).toEqual(expect.arrayContaining(bundled));
  expect(names).not.toContain('vitest');
  expect(titles.filter((_, index) => !/copyright|licen[cs]e/i.test(texts[index]))).toEqual([]);
});

test.runIf(process.getuid?.() === 0)('a user with no account, HOME or SHELL can run it, as in a container', () => {
  // Such a user may not be able to read this checkout.
  const copy = scratchDir();
  chmodSync(copy, 0o755);
  for (const part of ['bin', 'dist/lib']) cpSync(join(ROOT, part), join(copy, part), { recursive: true });
  cpSync(process.execPath, join(copy, 'node'));
  // Some builds of Node find their libraries by a path from the binary, which the copy has left behind.
  const env = { LD_LIBRARY_PATH: join(process.execPath, '../../lib') };
  const { stdout } = spawnSync('./node', ['bin/run.js', 'version'], { cwd: copy, env, uid: 54_321, gid: 54_321 });
  expect(String(stdout)).toMatch(/^orgloop \d/);
});
