// Where variables get their values. The daemon resolves them; the CLI uses the same rules to tell what it would see.
import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { distinct } from '../base/collections';
import { UserError } from '../base/errors';
import { readTextIfPresent } from '../base/files';
import { LIMITS } from '../base/limits';
import { storeReferredTo } from '../graph/variable-sources';
import { watchedBy } from '../graph/watched';
import type { VisibleVariables } from './api';
import { type Assignment, readAssignments, SAVE_AS_UTF8 } from './env-syntax';

type Values = Readonly<Record<string, string | undefined>>;

/** A process's own environment over a project's `.env`, as that file is at this moment. Nothing else reads its values. */
export class Variables {
  readonly #own: Values;
  readonly #projectDir: string;
  readonly #file: ReadonlyMap<string, Assignment>;
  #sourced: readonly string[] = [];

  constructor(own: Values, projectDir: string, file = readEnvFile(own, projectDir)) {
    this.#own = own;
    this.#projectDir = projectDir;
    this.#file = file;
  }

  /** A copy in which `values`, from entries under `variables`, win over both. The file is not read again. */
  with(values: ReadonlyMap<string, string>): Variables {
    const copy = new Variables({ ...this.#own, ...Object.fromEntries(values) }, this.#projectDir, this.#file);
    copy.#sourced = distinct([...this.#sourced, ...values.keys()]);
    return copy;
  }

  /** Throws for a value that was surely not meant as it stands. Other programs' lines in the file are not judged. */
  readonly lookup = (name: string): string | undefined => {
    const own = ownValue(this.#own, name);
    if (own !== undefined) return own;
    const { value, line, mistake } = this.#file.get(name) ?? {};
    if (mistake)
      throw new UserError('bad-env-file', `.env:${line}: the value of ${name} ${mistake.what}`, mistake.help);
    return value;
  };

  origin(name: string): 'environment' | '.env' | undefined {
    if (ownValue(this.#own, name) !== undefined) return 'environment';
    return this.#file.has(name) ? '.env' : undefined;
  }

  all(): Values {
    return { ...Object.fromEntries([...this.#file].map(([name, { value }]) => [name, value])), ...this.#own };
  }

  projectNames(): string[] {
    return [...this.#file.keys(), ...this.#sourced];
  }

  /** Whether its value came from an entry under `variables`. */
  isSourced(name: string): boolean {
    return this.#sourced.includes(name);
  }

  visible(names: Iterable<string>, key: string): VisibleVariables {
    const visible: VisibleVariables = {};
    for (const name of names) {
      const value = this.lookup(name);
      const from = this.origin(name);
      if (value !== undefined && from)
        visible[name] = {
          from,
          fingerprint: fingerprint(key, name, value),
          empty: !value,
          unresolved: storeReferredTo(value),
        };
    }
    return visible;
  }
}

function readEnvFile(own: Values, projectDir: string): ReadonlyMap<string, Assignment> {
  const text = readTextIfPresent(join(projectDir, '.env'), LIMITS.envFileBytes) ?? '';
  if (text.includes('\0')) throw new UserError('bad-env-file', '.env is not UTF-8 text', SAVE_AS_UTF8);
  return new Map(readAssignments(text, (name) => ownValue(own, name)).map((each) => [each.name, each]));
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
