import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentGate } from '../../src/plugins/agent-gate';
import { anEvent, createTransform } from '../support/plugin';
import { writeFiles } from '../support/project';

test('events wait while a matching session is active, and share one listing', async () => {
  const config = { binary_path: '~/bin/agent-ctl', adapter_filter: 'codex' };
  const { run, dir, clock, plugin } = await createTransform(agentGate, config);
  expect(await plugin.probe()).toMatchObject([{ status: 'error' }]);
  await expect(run(anEvent())).rejects.toThrow('/bin/agent-ctl could not start: it was not found');

  const idle = [
    { id: 'a', adapter: 'claude', status: 'running' },
    { id: 'b', adapter: 'codex', status: 'stopped' },
  ];
  writeFiles(dir, {
    'bin/agent-ctl': '#!/bin/sh\necho "$@" >> calls; cat listing\n',
    listing: JSON.stringify({ sessions: [...idle, { id: 'c', adapter: 'codex', status: 'running' }] }),
  });
  const waiting = { action: 'defer', ms: 15_000, reason: 'waiting for 1 active session: c' };
  expect([...(await Promise.all([run(anEvent()), run(anEvent())])), await run(anEvent())]).toEqual(
    Array(3).fill(waiting),
  );
  expect(readFileSync(join(dir, 'calls'), 'utf8')).toBe('list --json\n');

  clock.advance(15_000);
  writeFiles(dir, { listing: JSON.stringify(idle) });
  expect(await run(anEvent())).toEqual({ action: 'pass' });
  writeFiles(dir, { listing: '{}' });
  await expect(run(anEvent())).rejects.toThrow('did not print a list of sessions');
});
