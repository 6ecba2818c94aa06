import type { Environment } from '../plugin';

const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_[A-Z]+|TZ|TMPDIR|ORGLOOP_PORT|PATHEXT|SYSTEMROOT|USERPROFILE|APPDATA|TEMP)$/i;

/** The variables that any program needs, such as PATH and HOME. Any other may hold a secret. */
export function essentialsOf(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => INHERITED.test(name)));
}
