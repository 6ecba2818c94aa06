import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { test } from 'node:test';
import { startPlugin } from 'orgloop/sdk/testing';
import source from './index.js';

test('emits each new file once', async () => {
  const { plugin, projectDir } = await startPlugin(source, { folder: '.' });
  await writeFile(`${projectDir}/report.txt`, '');
  const first = await plugin.poll();
  assert.deepEqual(first.events[0].payload, { name: 'report.txt' });
  assert.deepEqual((await plugin.poll(first.cursor)).events, []);
});
