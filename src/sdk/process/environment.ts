import type { Environment } from '../plugin';

const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_[A-Z]+|TZ|TMPDIR|ORGLOOP_PORT|PATHEXT|SYSTEMROOT|USERPROFILE|APPDATA|TEMP)$/i;

/** What a program needs to find its way around the machine. Whatever else there is may be a secret. */
export function essentialsOf(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => INHERITED.test(name)));
}
