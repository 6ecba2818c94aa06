import { appendFileSync, chmodSync, cpSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plainText } from '../../src/views/layout/plain';
import { styleFor } from '../../src/views/layout/view';
import { diagnosticCards } from '../../src/views/project/diagnostics';
import { scratchDir, writeFiles } from '../support/project';
import { aRoute, brief, codes, compile, compileDir, ENDS } from './support';

const CASES = join(import.meta.dirname, 'fixtures/invalid');

test.each(readdirSync(CASES))('explains %s', async (name) => {
  const dir = scratchDir();
  cpSync(join(CASES, name), dir, { recursive: true });
  const { diagnostics } = await compileDir(dir);
  const style = styleFor(false);
  await expect(`${plainText(diagnosticCards(diagnostics, style), style)}\n`).toMatchFileSnapshot(
    join(CASES, name, 'expected.txt'),
  );
  expect(JSON.stringify(diagnostics)).not.toContain('MARKER');
});

test.each(['shape', 'references', 'values', 'secrets', 'warnings'])(
  'a large file has the same places: %s',
  async (name) => {
    const dir = scratchDir();
    cpSync(join(CASES, name), dir, { recursive: true });
    const small = await compileDir(dir);
    appendFileSync(join(dir, 'orgloop.yaml'), `x-filler:\n${'  - { some: words }\n'.repeat(15_000)}`);
    const large = await compileDir(dir);
    expect(brief(large).sort()).toEqual(brief(small).sort());
    expect(JSON.stringify(large.diagnostics)).not.toContain('MARKER');
  },
);

test('a script that the system could not start is refused with the cause', async () => {
  const dir = scratchDir();
  const scripts = { crlf: '#!/bin/sh\r\ncat\r\n', bom: '\ufeff#!/bin/sh\ncat\n', mode: '#!/bin/sh\ncat\n' };
  const transforms = Object.keys(scripts).map((name) => ({ name, script: name }));
  writeFiles(dir, { ...scripts, 'orgloop.yaml': { transforms } });
  chmodSync(join(dir, 'mode'), 0o644);
  expect((await compileDir(dir)).diagnostics.map(({ summary }) => summary)).toEqual([
    expect.stringContaining('CRLF'),
    expect.stringContaining('byte order mark'),
    'mode is not executable',
  ]);
});

test('no path or link makes the compiler read a private file or one outside the project', async () => {
  const [dir, outside] = [scratchDir(), scratchDir()];
  writeFileSync(join(outside, 'notes.yaml'), 'MARKER: [');
  const prompts = [join(outside, 'notes.yaml'), 'far.md', 'near.md', '.orgloop/daemon.json', 'sops/../.env'];
  const routes = prompts.map((prompt_file, index) => aRoute(`r${index}`, { with: { prompt_file } }));
  writeFiles(dir, { 'orgloop.yaml': { ...ENDS, routes }, '.env': 'A=MARKER', '.orgloop/daemon.json': 'MARKER' });
  writeFiles(dir, { 'routes/.keep': '' });
  symlinkSync(join(outside, 'notes.yaml'), join(dir, 'far.md'));
  symlinkSync(join(outside, 'notes.yaml'), join(dir, 'routes/far.yaml'));
  symlinkSync('.env', join(dir, 'near.md'));
  const compilation = await compileDir(dir);
  const [out, hidden] = ['outside-project', 'private-file'];
  expect(codes(compilation)).toEqual([out, out, hidden, hidden, hidden, out]);
  expect(JSON.stringify(compilation)).not.toContain('MARKER');
});

const laughs = Array.from({ length: 12 }, (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join('\n');
test.each([
  ['an alias bomb', `x-0: &a0 lol\n${laughs}\n`, /more than the limit of 2000000 values/],
  ['an alias of itself', 'x-a: &a [*a]\n', /nested deeper than the limit/],
  ['deep nesting', `x-a: ${'['.repeat(50_000)}${']'.repeat(50_000)}\n`, /nested deeper than the limit of 100/],
  ['a file past 10 MB', `# ${'x'.repeat(10 * 1024 * 1024)}\n`, /larger than the limit of 10MB/],
  ['UTF-16', Buffer.from('\ufeffroutes: []\n', 'utf16le'), /not UTF-8/],
  ['Latin-1', Buffer.from('# café\n', 'latin1'), /not UTF-8/],
])('%s is refused, with the cause', async (_name, text, cause) => {
  const { diagnostics } = await compile({ 'orgloop.yaml': text });
  expect(diagnostics).toMatchObject([{ severity: 'error', summary: expect.stringMatching(cause) }]);
});
