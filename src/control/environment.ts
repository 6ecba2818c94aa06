// Where variables get their values. The daemon resolves them; the CLI uses the same rules to tell what it would see.
import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { parse } from 'dotenv';
import { UserError } from '../base/errors';
import { readTextIfPresent } from '../base/files';
import { LIMITS } from '../base/limits';
import { watchedBy } from '../graph/watched';
import type { VariableOutlook } from './api';

type Values = Readonly<Record<string, string | undefined>>;

/** A process's own environment over a project's `.env`, as that file is at this moment. */
export class Variables {
  readonly #own: Values;
  readonly #file: Values;
  readonly #misread: Map<string, UserError>;

  constructor(own: Values, projectDir: string) {
    this.#own = own;
    const text = readTextIfPresent(join(projectDir, '.env'), LIMITS.envFileBytes) ?? '';
    if (text.includes('\0')) throw new UserError('bad-env-file', '.env is not UTF-8 text', SAVE_AS_UTF8);
    this.#file = parseEnvFile(text);
    this.#misread = misreadings(text, this.#file);
  }

  /** Throws for a value that was surely not meant as it stands. Other programs' lines in the file are not judged. */
  readonly lookup = (name: string): string | undefined => {
    const own = ownValue(this.#own, name);
    if (own === undefined && this.#misread.has(name)) throw this.#misread.get(name);
    return own ?? ownValue(this.#file, name);
  };

  origin(name: string): 'environment' | '.env' | undefined {
    if (ownValue(this.#own, name) !== undefined) return 'environment';
    return ownValue(this.#file, name) === undefined ? undefined : '.env';
  }

  all(): Values {
    return { ...this.#file, ...this.#own };
  }

  projectNames(): string[] {
    return Object.keys(this.#file);
  }

  outlook(names: Iterable<string>, key: string): VariableOutlook {
    const outlook: VariableOutlook = {};
    for (const name of names) {
      const [value, from] = [this.lookup(name), this.origin(name)];
      if (value !== undefined && from)
        outlook[name] = { from, fingerprint: fingerprint(key, name, value), empty: !value };
    }
    return outlook;
  }
}

/** As in a shell, a `#` within a word is no comment. dotenv would cut `CHANNEL=#ops`, or a password, short there. */
export function parseEnvFile(text: string): Record<string, string> {
  const values = parse(text.replace(/(?<=[^\s"'`])#/g, '\0'));
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.replaceAll('\0', '#')]));
}

const SAVE_AS_UTF8 = 'Save it with the encoding UTF-8.';
const ASSIGNMENT = /^\s*(?:export\s+)?([\w.-]+)(?:\s*=|:\s)\s*(\S?)/;

function misreadings(text: string, values: Values): Map<string, UserError> {
  const faults = new Map<string, UserError>();
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const [, name = '', opening = ''] = ASSIGNMENT.exec(line) ?? [];
    const [what, help] = misreading(ownValue(values, name) ?? '', opening) ?? [];
    if (what) faults.set(name, new UserError('bad-env-file', `.env:${index + 1}: the value of ${name} ${what}`, help));
    else faults.delete(name);
  }
  return faults;
}

/** `opening` is the value's first character as it is written. */
function misreading(value: string, opening: string): [what: string, help: string] | undefined {
  if (value.includes('\ufffd')) return ['is not UTF-8 text', SAVE_AS_UTF8];
  if (/[“”‘’„]/.test(opening)) return ['is in curly quotes', `Use straight ones: " or '.`];
  if (/["']/.test(opening)) {
    const help = 'Close it at the end of the value, or put the whole value in the other kind of quotes.';
    return value.startsWith(opening) ? ['has a quote that is not closed', help] : undefined;
  }
  if (!/[\u00a0\u2000-\u200b\u202f\u2060\ufeff]/.test(value)) return undefined;
  return ['holds a no-break or invisible space', 'Type it again, or put it in quotes if that is meant.'];
}

const HALF = 16;

/** Its first half leaves out a URL's password, so that a plan can tell a rotation from another address. */
export function fingerprint(key: string, name: string, value: string): string {
  const sign = (text: string): string => createHmac('sha256', key).update(text).digest('hex').slice(0, HALF);
  return sign(`${name}@${watchedBy(value)}`) + sign(`${name}=${value}`);
}

/** Whether two fingerprints are of values that differ at most in a URL's password. */
export function isSameAddress(a: string, b = ''): boolean {
  return a.slice(0, HALF) === b.slice(0, HALF);
}

function ownValue(values: Values, name: string): string | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}
