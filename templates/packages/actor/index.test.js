import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { anAttempt, anEvent, aWake, startPlugin } from 'orgloop/sdk/testing';
import actor from './index.js';

test('writes the prompt and the event', async () => {
  const { plugin, projectDir } = await startPlugin(actor);
  const wake = aWake([anEvent({ ticket: 7 })], { prompt: 'Triage it.' });
  assert.deepEqual(await plugin.deliver(wake, anAttempt()), { status: 'delivered' });
  assert.match(await readFile(`${projectDir}/outbox/${wake.id}.md`, 'utf8'), /^Triage it.*"ticket":7/s);
});
