// What `bin/run.js` runs, and where oclif finds the commands. It is kept small, since it has no code cache of its own.
import { join } from 'node:path';
import { readInvocation } from './arguments';
import { runBundle, useCodeCache } from './code-cache';
import type * as Cli from './main';

/** The command classes by id, for oclif's explicit discovery. */
export const commands = {};

export function launch(argv: readonly string[]): Promise<void> {
  const invocation = readInvocation(argv);
  if (invocation.help || invocation.command === undefined) useCodeCache({ key: 'help' });
  else if (invocation.command !== 'start') useCodeCache({ key: invocation.command.replace(':', '-') });
  // A launched daemon compiles nothing, so it runs other code than the `start` that a person types.
  else useCodeCache({ key: argv.includes('--launched') ? 'daemon' : 'start', staysUp: true });
  const cli = runBundle<typeof Cli>('cli');
  Object.assign(commands, cli.loadCommands(invocation));
  return cli.main(invocation, join(__dirname, '../..'));
}
