import { UserError } from './errors';

/** The name becomes part of file names. It has no capitals, since two names would then be one folder on macOS. */
export function checkEnvironmentName(name: string): string {
  // `.env.example` is committed, so it must never be read for values.
  if (/^[a-z][a-z\d_-]{0,49}$/.test(name) && name !== 'example') return name;
  const help = 'Start with a lower-case letter, and go on with those, digits, "-" and "_". "example" is reserved.';
  throw new UserError('bad-name', `"${name}" cannot be the name of an environment`, help);
}
