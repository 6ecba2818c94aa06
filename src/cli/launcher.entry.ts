// What `bin/run.js` runs, and where oclif finds the commands. It is kept small, since it has no code cache of its own.
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { readInvocation } from './arguments';
import { runBundle, useCodeCache } from './code-cache';
import type * as Cli from './main';

/** The command classes by id, for oclif's explicit discovery. */
export const commands = {};

export function launch(argv: readonly string[]): Promise<void> {
  allowUserWithoutAccount();
  const invocation = readInvocation(argv);
  if (invocation.help || invocation.command === undefined) useCodeCache({ key: 'help' });
  else if (invocation.command !== 'start') useCodeCache({ key: invocation.command.replace(':', '-') });
  // A launched daemon compiles nothing, so it runs other code than the `start` that a person types.
  else useCodeCache({ key: argv.includes('--launched') ? 'daemon' : 'start', staysUp: true });
  const cli = runBundle<typeof Cli>('cli');
  Object.assign(commands, cli.loadCommands(invocation));
  return cli.main(invocation, join(__dirname, '../..'));
}

/** Without HOME or SHELL oclif looks up the user's account, and throws if there is none, as in many containers. */
function allowUserWithoutAccount(): void {
  if (process.env.HOME !== undefined && process.env.SHELL !== undefined) return;
  try {
    userInfo();
  } catch {
    process.env.HOME ??= '/';
    process.env.SHELL ??= '/bin/sh';
  }
}
