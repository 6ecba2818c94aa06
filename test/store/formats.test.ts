import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { stepOfFormat1 } from '../../src/graph/format-1';
import { wordedStep } from '../../src/graph/records';
import { decodeOutcomeReason, decodeWakeReason, encodeReason } from '../../src/store/reasons';
import { Connection } from '../../src/store/sqlite/connection';
import { describeReason } from '../../src/views/reasons';
import { scratchDir, writeFiles } from '../support/project';
import { createFormatProject, expectWholeHistory, expectWorkToGoOn, FORMATS, fixtureFile } from './formats';

test.each(FORMATS)('the database, state.json, saved plan and export of format %i still work', async (format) => {
  const project = await createFormatProject(format, 'sqlite');
  project.write({ '.orgloop/orgloop.db': fixtureFile(format, 'sqlite/orgloop.db') });
  await expectWholeHistory(project);
  await expectWorkToGoOn(project);
});

test('two connections that both found format 1 migrate it once', () => {
  const dir = scratchDir();
  writeFiles(dir, { 'orgloop.db': fixtureFile(1, 'sqlite/orgloop.db') });
  const path = join(dir, 'orgloop.db');
  const { all } = Connection.prototype;
  // The other connection gets in just after this one has read the format.
  vi.spyOn(Connection.prototype, 'all').mockImplementationOnce(function (...query) {
    const rows = all.apply(this, query);
    new Connection(path).native.close();
    return rows;
  });
  const connection = new Connection(path);
  expect(connection.all('PRAGMA user_version', [])).toEqual([{ user_version: FORMATS.length }]);
  connection.native.close();
});

test('a backup of format 1 is restored, and is left as it was', async () => {
  const project = await createFormatProject(1, 'sqlite');
  const backup = fixtureFile(1, 'sqlite/orgloop.db');
  project.write({ 'backup.db': backup });
  await project.ok('state', 'restore', 'backup.db', '--auto-approve');
  await expectWholeHistory(project);
  expect(readFileSync(join(project.dir, 'backup.db')).equals(backup)).toBe(true);
});

test('a released step of format 1 does not say so twice', () => {
  const stored = { transform: 'scan', action: 'pass', waived: true, reason: 'released from a hold: odd text' };
  expect(wordedStep(stepOfFormat1(stored), describeReason)).toEqual({ reason: stored.reason, reason_code: 'released' });
});

const HELD_BY_LOOP = [{ transform: 'loop', action: 'hold' }];

test.each([
  ['its route was removed', HELD_BY_LOOP, { code: 'route_removed' }],
  ['an operator discarded it', HELD_BY_LOOP, { code: 'discarded' }],
  ['drained from its inbox', [], { code: 'drained' }],
  ['waiting for an earlier event', [], { code: 'earlier_event' }],
  ["waiting for the route's transforms", [], { code: 'transforms_pending' }],
  ['own output: a wake of this route caused it', [], { code: 'own_wake' }],
  ['own output: its author is an identity of bot', [], { code: 'own_author', actor: 'bot' }],
  ['the same happening came from another source, as evt_1', [], { code: 'same_happening', first: 'evt_1' }],
  ['loop: 1,001 hops deep, past max_hops (1000)', [], { code: 'loop', hops: 1001, maxHops: 1000 }],
  [
    'loop: 4 hops deep, past max_hops (3)',
    HELD_BY_LOOP,
    { code: 'transform', transform: 'loop', text: '4 hops deep, past max_hops (3)' },
  ],
  [
    'transform.a of revision 2 cannot run: no: key',
    [],
    { code: 'cannot_run', address: 'transform.a', serial: 2, text: 'no: key' },
  ],
])('an outcome of format 1 that says "%s" gets its code', (sentence, steps, reason) => {
  expect(decodeOutcomeReason(sentence, JSON.stringify(steps))).toEqual(reason);
});

test.each([
  ['its actor was removed', 'dead', { code: 'actor_removed' }],
  ['nobody drained its inbox within inbox_ttl', 'dead', { code: 'inbox_expired' }],
  ['the run failed: sh exited with 1', 'delivered', { code: 'run_failed', text: 'sh exited with 1' }],
  ['run 7', 'delivered', { code: 'delivered', text: 'run 7' }],
  ['not for this agent', 'skipped', { code: 'skipped', text: 'not for this agent' }],
  ['{"code":"paused"}', 'dead', { code: 'rejected', text: '{"code":"paused"}' }],
])('a wake of format 1 that says "%s" gets its code', (sentence, state, reason) => {
  expect(decodeWakeReason(sentence, state)).toEqual(reason);
  expect(decodeWakeReason(encodeReason(reason), 'queued')).toEqual(reason);
});
