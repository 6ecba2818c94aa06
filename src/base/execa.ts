// Every child process starts here. execa takes long to load, so a command that starts no process does not load it.
import type * as Execa from 'execa';

const DEFAULTS = {
  // A failure is a result, which each caller puts into its own words. execa's would quote arguments, and so secrets.
  reject: false,
  verbose: 'none',
  // The environment that a caller passes is the whole of it.
  extendEnv: false,
} as const;

const IN_BACKGROUND = {
  ...DEFAULTS,
  buffer: false,
  // execa would add signal handlers, and end only the child itself. `ProcessTree` also ends what the child started.
  cleanup: false,
} as const;

/** For a program that runs beside this one. Its output is not collected: read its streams. */
export function execa(): Execa.ExecaMethod<typeof IN_BACKGROUND> {
  const library: typeof Execa = require('execa');
  return library.execa(IN_BACKGROUND);
}

/** For a short program that this one waits for. */
export function execaSync(): Execa.ExecaSyncMethod<typeof DEFAULTS> {
  const library: typeof Execa = require('execa');
  return library.execaSync(DEFAULTS);
}
