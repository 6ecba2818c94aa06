import { expect, test } from 'vitest';
import { readInvocation } from '../../src/cli/arguments';

test.each([
  ['-c plan apply', { command: 'apply', config: 'plan' }],
  ['--json queue retry --all', { command: 'queue:retry', json: true }],
  ['queue wak_1', { command: 'queue' }],
  ['help plan', { command: 'plan', help: true }],
  ['plan --version', { command: 'version' }],
  ['queue:retry', { command: undefined }],
  ['nonsense plan', { command: undefined }],
])('"%s" names the command that runs, and whose code cache is used', (line, expected) => {
  expect(readInvocation(line.split(' '))).toMatchObject(expected);
});
