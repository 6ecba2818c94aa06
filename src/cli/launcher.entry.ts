// What `bin/run.js` runs, and where oclif finds the commands. It is kept small, since it has no code cache of its own.
import { join } from 'node:path';
import { COMMAND_IDS } from '../generated/command-ids';
import { readInvocation } from './arguments';
import { runBundle, useCodeCache } from './code-cache';
import type * as Cli from './main';

/** oclif reads one of these when it runs a command, and all of them when the build makes its manifest. */
export const commands = {};
for (const id of COMMAND_IDS) {
  Object.defineProperty(commands, id, { enumerable: true, get: () => runBundle<typeof Cli>('cli').COMMANDS[id]?.() });
}

export function launch(argv: readonly string[]): Promise<void> {
  const invocation = readInvocation(argv);
  if (invocation.help || invocation.command === undefined) useCodeCache({ key: 'help' });
  else if (invocation.command !== 'start') useCodeCache({ key: invocation.command.replace(':', '-') });
  // A launched daemon compiles nothing, so it runs other code than the `start` that a person types.
  else useCodeCache({ key: argv.includes('--launched') ? 'daemon' : 'start', staysUp: true });
  return runBundle<typeof Cli>('cli').main(invocation, join(__dirname, '../..'));
}
