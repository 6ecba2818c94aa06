// Where variables get their values. The daemon resolves them; the CLI uses the same rules to tell what it would see.
import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { parse } from 'dotenv';
import { readTextIfPresent } from '../base/files';
import { watchedBy } from '../graph/watched';
import type { VariableOutlook } from './api';

type Values = Readonly<Record<string, string | undefined>>;

/** A process's own environment over a project's `.env`, as that file is at this moment. */
export class Variables {
  readonly #own: Values;
  readonly #file: Values;

  constructor(own: Values, projectDir: string) {
    this.#own = own;
    this.#file = parseEnvFile(readTextIfPresent(join(projectDir, '.env')) ?? '');
  }

  readonly lookup = (name: string): string | undefined => ownValue(this.#own, name) ?? ownValue(this.#file, name);

  origin(name: string): 'environment' | '.env' | undefined {
    if (ownValue(this.#own, name) !== undefined) return 'environment';
    return ownValue(this.#file, name) === undefined ? undefined : '.env';
  }

  all(): Values {
    return { ...this.#file, ...this.#own };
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
