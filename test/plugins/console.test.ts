import { expect, test, vi } from 'vitest';
import { consoleLogger } from '../../src/plugins/console';
import { anEntry } from '../support/log-entry';
import { createPlugin } from '../support/plugin';

async function printed(config, entries) {
  let text = '';
  const write = vi.spyOn(process.stderr, 'write').mockImplementation((chunk, done) => {
    text += chunk;
    done();
    return true;
  });
  const { plugin } = await createPlugin(consoleLogger, config);
  for (const entry of entries) plugin.log(anEntry({ timestamp: new Date(2030, 0, 7, 9, 5).toISOString(), ...entry }));
  await plugin.close();
  write.mockRestore();
  return text;
}

const ENTRIES = [
  { phase: 'transform.start' },
  { phase: 'transform.drop', route: 'triage', transform: 'humans', reason: 'a bot' },
  { phase: 'deliver.failure', target: 'agent', duration_ms: 12.4, error: 'no\n\u001b[2Jway', metadata: { tries: 3 } },
];

test('prints one line an entry from its level up, with outside text made harmless', async () => {
  expect(await printed({}, ENTRIES)).toBe(
    '09:05:00.000 ⊘ transform.drop route=triage xform=humans evt=evt_1 reason=a bot\n' +
      '09:05:00.000 ✗ deliver.failure tgt=agent evt=evt_1 12ms err=no \\u001b[2Jway\n',
  );
  expect(await printed({ level: 'debug' }, ENTRIES)).toContain('· transform.start');
});

test('colour and details are there when asked for', async () => {
  const text = await printed({ level: 'error', color: true, compact: false, show_payload: true }, ENTRIES);
  expect(text).toContain('\u001b[31m✗ deliver.failure');
  expect(text.split('\n')).toEqual([
    expect.anything(),
    expect.stringContaining('trace=trc_1 metadata={"tries":3}'),
    '',
  ]);
});
