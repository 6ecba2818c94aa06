// Where variables get their values. The daemon resolves them; the CLI uses the same rules to tell what it would see.
import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { parse } from 'dotenv';
import { readTextIfPresent } from '../base/files';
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

export function fingerprint(key: string, name: string, value: string): string {
  return createHmac('sha256', key).update(`${name}=${value}`).digest('hex').slice(0, 24);
}

function ownValue(values: Values, name: string): string | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined;
}
