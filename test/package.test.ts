import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/project';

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
