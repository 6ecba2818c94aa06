import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { findProgram, runProgram } from '../../src/sdk/process/run';
import { scratchDir } from '../support/project';

const env = { PATH: process.env.PATH };
const shell = (script, options = {}) => runProgram({ command: 'sh', args: ['-c', script], env, ...options });
const stateOf = async (pid) => (await shell(`ps -o stat= -p ${pid}`)).stdout.replace(/^Z.*/s, '');

test('passes input, arguments and exactly the given environment', async () => {
  const result = await shell('cat; echo "$A$HOME" >&2; exit 3', { input: '$(id) é', env: { ...env, A: 'a' } });
  expect(result).toMatchObject({ ok: false, exitCode: 3, summary: 'exited with 3', stdout: '$(id) é', stderr: 'a\n' });
});

test('survives a program that ignores its input, or leaves a child holding its pipes', async () => {
  expect(await shell('exit 0', { input: Buffer.alloc(4 << 20) })).toMatchObject({ ok: true });
  const { ok, stdout } = await shell('sleep 60 & echo $!');
  expect(ok).toBe(true);
  expect(await stateOf(stdout.trim())).not.toBe('');
  process.kill(Number(stdout));
  const tidy = await shell('sleep 60 & echo $!', { endLeftovers: true });
  await expect.poll(() => stateOf(tidy.stdout.trim())).toBe('');
});

test('a timeout ends the whole tree, even where it ignores SIGTERM or has left the group', async () => {
  const clock = new ManualClock();
  const cwd = scratchDir();
  const script = 'trap "" TERM; sleep 60 & a=$!; setsid sleep 60 & echo $a,$! > p; mv p pids; wait';
  const run = shell(script, { cwd, clock, timeoutMs: 30_000, graceMs: 20 });
  await expect.poll(() => existsSync(join(cwd, 'pids'))).toBe(true);
  clock.advance(30_000);
  expect(await run).toMatchObject({ ending: 'timed-out', summary: 'did not finish within 30s', signal: 'SIGKILL' });
  await expect.poll(() => stateOf(readFileSync(join(cwd, 'pids'), 'utf8').trim())).toBe('');
});

test('an abort ends it', async () => {
  const controller = new AbortController();
  const run = shell('sleep 60', { signal: controller.signal });
  controller.abort();
  expect(await run).toMatchObject({ ending: 'aborted', ok: false });
});

test('too much output fails, or keeps the tail', async () => {
  expect(await shell('yes', { maxOutputBytes: 1024 })).toMatchObject({ summary: 'wrote more than 1KB of output' });
  const tail = await shell('seq 100000', { maxOutputBytes: 13, overflow: 'tail' });
  expect(tail).toMatchObject({ ok: true, truncated: true, stdout: '99999\n100000\n' });
});

test('says why a program could not start', async () => {
  expect((await runProgram({ command: 'no-such-program', env })).summary).toBe('could not start: it was not found');
  expect((await shell('true', { cwd: '/no/such' })).summary).toContain('the folder /no/such does not exist');
  expect((await shell('secret\0')).summary).not.toContain('secret');
  expect([findProgram('sh', env), findProgram('no-such-program', env)]).toEqual([
    expect.stringMatching(/\/sh$/),
    undefined,
  ]);
});
