import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { startPlugin } from 'orgloop/sdk/testing';
import logger from './index.js';

test('writes down errors only', async () => {
  const { plugin, projectDir } = await startPlugin(logger);
  plugin.log({ timestamp: '09:00', phase: 'deliver.success' });
  plugin.log({ timestamp: '09:01', phase: 'deliver.failure', error: 'HTTP 410' });
  assert.equal(await readFile(`${projectDir}/problems.log`, 'utf8'), '09:01 deliver.failure HTTP 410\n');
});
