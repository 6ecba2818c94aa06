import assert from 'node:assert/strict';
import { test } from 'node:test';
import { anEvent, startPlugin } from 'orgloop/sdk/testing';
import transform from './index.js';

test('drops only the events of ignored authors', async () => {
  const { plugin } = await startPlugin(transform, { ignore: ['renovate'] });
  const by = (author) => anEvent({}, { provenance: { platform: 'github', author } });
  assert.equal(plugin.apply(by('renovate')).action, 'drop');
  assert.equal(plugin.apply(by('ada')).event.checked_by, '__name__');
});

test('refuses a config of the wrong shape', async () => {
  await assert.rejects(startPlugin(transform, { ignore: 7 }), /ignore/);
});
