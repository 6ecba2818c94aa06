import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { fileLogger } from '../../src/plugins/file';
import { anEntry } from '../support/log-entry';
import { createPlugin } from '../support/plugin';
import { writeFiles } from '../support/project';

const read = (path) => String(path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path));
const idsIn = (path) =>
  (existsSync(path) ? read(path).split('\n').slice(0, -1) : []).map((line) => JSON.parse(line).event_id);
const logAll = (plugin, ids) => {
  for (const event_id of ids) plugin.log(anEntry({ event_id }));
};
const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

test('writes under the home folder when the buffer fills, its time is up, or it closes', async () => {
  const { plugin, dir, clock } = await createPlugin(fileLogger, { buffer: { size: 3 } });
  const path = join(dir, '.orgloop/logs/orgloop.log');
  logAll(plugin, 'a');
  clock.advance(1000);
  await expect.poll(() => idsIn(path)).toEqual(['a']);
  logAll(plugin, 'bcd');
  await expect.poll(() => idsIn(path)).toEqual([...'abcd']);
  logAll(plugin, 'e');
  await plugin.close();
  expect(idsIn(path)).toEqual([...'abcde']);
  expect(lstatSync(path).mode & 0o777).toBe(0o600);
});

test('a logger and its successor rotate one file by size, and lose nothing', async () => {
  const config = { path: 'a.log', rotation: { max_size: '4KB', max_files: 1000 } };
  const old = await createPlugin(fileLogger, config);
  const next = await createPlugin(fileLogger, config, { projectDir: old.dir });
  logAll(old.plugin, numbered('old', 300));
  logAll(next.plugin, numbered('new', 300));
  await Promise.all([old.plugin.close(), next.plugin.close()]);
  const [live, ...rotated] = readdirSync(old.dir).sort();
  expect(rotated.filter((name) => !/^a\.log\.2030-01-07T00-00-00-\d{3}Z\.gz$/.test(name))).toEqual([]);
  const paths = [...rotated, live].map((name) => join(old.dir, name));
  expect(Math.max(...paths.map((path) => read(path).length))).toBeLessThanOrEqual(4096);
  const ids = paths.flatMap(idsIn);
  for (const prefix of ['old', 'new']) expect(ids.filter((id) => id.startsWith(prefix))).toEqual(numbered(prefix, 300));
});

test('rotates by age across a restart, and deletes only its own files by age and count', async () => {
  const rotation = { max_age: '2d', max_files: 2, compress: false };
  const { plugin, dir } = await createPlugin(fileLogger, { path: 'a.log', rotation });
  const others = { 'a.log.bak': '', 'a.log.2020-01-01': '' };
  writeFiles(dir, {
    ...others,
    'a.log': `${JSON.stringify(anEntry({ timestamp: '2030-01-04T00:00:00.000Z' }))}\n`,
    'a.log.2030-01-06T10-00-00-000Z.gz': '',
    'a.log.2030-01-06T09-00-00-000Z.gz': '',
  });
  logAll(plugin, 'a');
  await plugin.close();
  const kept = ['a.log', ...Object.keys(others), 'a.log.2030-01-07T00-00-00-000Z'];
  expect(readdirSync(dir).sort()).toEqual([...kept, 'a.log.2030-01-06T10-00-00-000Z.gz'].sort());
  expect(idsIn(join(dir, 'a.log'))).toEqual(['a']);

  const later = await createPlugin(fileLogger, { path: 'a.log', rotation }, { projectDir: dir });
  later.clock.advance(1.5 * 86_400_000);
  logAll(later.plugin, 'b');
  await later.plugin.close();
  expect(readdirSync(dir).sort()).toEqual(kept.sort());
});

test('ends a line that a crash left unfinished, and never rotates a link', async () => {
  const { plugin, dir } = await createPlugin(fileLogger, { path: 'link', rotation: { max_size: '1B' } });
  writeFiles(dir, { real: '{"torn' });
  symlinkSync('real', join(dir, 'link'));
  logAll(plugin, ['evt_1']);
  await plugin.close();
  expect(read(join(dir, 'link'))).toBe(`{"torn\n${JSON.stringify(anEntry())}\n`);
  expect(readdirSync(dir).sort()).toEqual(['link', 'real']);
});

test('while the file cannot be written it warns and keeps entries, up to a bound', async () => {
  const { plugin, dir, clock, warnings } = await createPlugin(fileLogger, { path: 'logs/a.log' });
  writeFiles(dir, { logs: 'in the way' });
  expect(await plugin.probe()).toMatchObject([{ status: 'warning' }]);
  logAll(plugin, numbered('', 50_002));
  await expect.poll(() => warnings).toEqual([expect.stringMatching(/could not write: ENOTDIR.*dropped 2 entries$/)]);
  rmSync(join(dir, 'logs'));
  expect(await plugin.probe()).toMatchObject([{ status: 'ok' }]);
  clock.advance(1000);
  await expect.poll(() => idsIn(join(dir, 'logs/a.log')).length).toBe(50_000);
});
