import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseJson, stringifyJson } from '../../src/base/json';
import { script } from '../../src/plugins/script';
import { anEvent, createTransform } from '../support/plugin';
import { scratchDir, writeFiles } from '../support/project';

async function createScript(body, config = {}, content = `#!/bin/sh\n${body}\n`) {
  const projectDir = scratchDir();
  writeFiles(projectDir, { 'transforms/check.sh': content });
  return createTransform(script, config, { projectDir, program: { path: 'transforms/check.sh', content } });
}

test('gets the event on stdin, the route in its variables, and the project as its folder', async () => {
  const variables = '$ORGLOOP_SOURCE $ORGLOOP_TARGET $ORGLOOP_EVENT_TYPE $ORGLOOP_EVENT_ID $ORGLOOP_ROUTE $HOME $PWD';
  const { run, dir } = await createScript(`sed "s|here|${variables}|"`);
  const original = anEvent(parseJson('{"id":9007199254740993,"note":"here"}'));
  expect(stringifyJson((await run(original)).event.payload)).toBe(
    `{"id":9007199254740993,"note":"inbound agent resource.changed ${original.id} triage ${dir} ${dir}"}`,
  );
});

test.each([
  ['echo a bot >&2; exit 78', 'drop transforms/check.sh exited with 78: a bot'],
  ['echo', 'drop transforms/check.sh printed nothing'],
  ['echo oops >&2; exit 1', 'exited with 1, which is an error (exit 78 to drop an event): oops'],
  ['echo Error: no rules >&2; yes "    at load (node:internal)" | head -20 >&2; exit 2', 'with 2: Error: no rules'],
  ['cat; exit 2', 'check.sh exited with 2'],
  ['kill -9 $$', 'was ended by SIGKILL'],
  ['echo 42', 'not an event: it is not a JSON object with a payload'],
  ['echo \'{"ok":true}\'', 'not an event: it is not a JSON object with a payload'],
  ['echo working; cat', 'not an event: it is not one JSON value'],
  ['echo \'{"payload":1,"provenance":null}\'', 'not an event: its provenance is not a map'],
  ['yes', 'wrote more than 13MB of output'],
])('%s', async (body, expected) => {
  const { run } = await createScript(body);
  const outcome = run(anEvent({ large: 'x'.repeat(1 << 20) })).then(
    ({ action, reason }) => `${action} ${reason}`,
    String,
  );
  expect(await outcome).toContain(expected);
});

test('one that hangs is stopped', async () => {
  const { run } = await createScript('sleep 60', { timeout_ms: 50 });
  await expect(run(anEvent())).rejects.toThrow('did not finish within 50ms');
});

test('runs from its own path until that file changes, then from the applied copy', async () => {
  const { run, dir, context } = await createScript('echo "{\\"payload\\": \\"$0\\"}"');
  const ranFrom = async () => (await run(anEvent())).event.payload;
  expect(await ranFrom()).toBe(join(dir, 'transforms/check.sh'));
  writeFiles(dir, { 'transforms/check.sh': '#!/bin/sh\nexit 78\n' });
  expect(await ranFrom()).toContain(context.dataDir);
  for (const folder of [context.dataDir, join(dir, 'transforms')]) rmSync(folder, { recursive: true });
  expect(await ranFrom()).toContain(context.dataDir);
});

test('the applied copy finds the modules beside it and above it', async () => {
  const content = `#!${process.execPath}\nimport('./near.mjs').then(() => console.log('{"payload":%j}', require('../far.cjs')));\n`;
  const { run, dir } = await createScript('', {}, content);
  writeFiles(dir, { 'transforms/near.mjs': '', 'far.cjs': 'module.exports = 7' });
  writeFiles(dir, { 'transforms/check.sh': `${content}// a comment\n` });
  expect((await run(anEvent())).event.payload).toBe(7);
});

test('what a script said while its file was being saved does not count', async () => {
  const { run } = await createScript('case $0 in */data/*) cat ;; *) : > "$0" ;; esac');
  expect((await run(anEvent())).action).toBe('pass');
});

test('a script saved with a byte order mark and CRLF runs', async () => {
  const { run } = await createScript('', {}, '\ufeff#!/bin/sh\r\ncat\r\n');
  expect((await run(anEvent())).action).toBe('pass');
});

test('hanging scripts take a bounded number of processes, and starve no other', async () => {
  const started = scratchDir();
  const hanging = await Promise.all([1, 2, 3, 4, 5].map(() => createScript(`: > ${started}/$$; exec sleep 60`)));
  const runs = hanging.flatMap(({ run }) => Array.from({ length: 20 }, () => run(anEvent())));
  await expect.poll(() => readdirSync(started).length).toBe(4 * 8 + 1);
  expect((await (await createScript('cat')).run(anEvent())).action).toBe('pass');
  expect(readdirSync(started)).toHaveLength(4 * 8 + 1);
  for (const { plugin } of hanging) plugin.close();
  expect(new Set((await Promise.all(runs)).map(({ action }) => action))).toEqual(new Set(['defer']));
});
