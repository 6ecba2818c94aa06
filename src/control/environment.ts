// Where variables get their values. The daemon resolves them; the CLI uses the same rules to tell what it would see.

import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { distinct } from '../base/collections';
import { checkEnvironmentName } from '../base/environments';
import { UserError } from '../base/errors';
import { readTextIfPresent } from '../base/files';
import { LIMITS } from '../base/limits';
import { storeReferredTo } from '../graph/variable-sources';
import { watchedBy } from '../graph/watched';
import type { EnvFile, VisibleVariables } from './api';
import { type Assignment, readAssignments, SAVE_AS_UTF8 } from './env-syntax';

type Values = Readonly<Record<string, string | undefined>>;

/** Whose `.env` files are meant. */
export interface EnvFiles {
  dir: string;
  environment: string | undefined;
}

/** The file that an environment's values belong in. */
export function envFileOf(environment: string | undefined): EnvFile {
  return environment === undefined ? '.env' : `.env.${checkEnvironmentName(environment)}`;
}

export function isEnvFile(origin: string | undefined): origin is EnvFile {
  return origin?.startsWith('.env') === true;
}

type Assignments = ReadonlyMap<string, Assignment & { file: EnvFile }>;

/**
 * A process's own variables over `.env.NAME` over `.env`, as those files are at this moment. Nothing else reads their
 * values.
 */
export class Variables {
  readonly #own: Values;
  readonly #place: EnvFiles;
  readonly #file: Assignments;
  #sourced: readonly string[] = [];

  constructor(own: Values, place: EnvFiles, file = readEnvFiles(own, place)) {
    this.#own = own;
    this.#place = place;
    this.#file = file;
  }

  /** A copy in which `values`, from entries under `variables`, win over both. The file is not read again. */
  with(values: ReadonlyMap<string, string>): Variables {
    const copy = new Variables({ ...this.#own, ...Object.fromEntries(values) }, this.#place, this.#file);
    copy.#sourced = distinct([...this.#sourced, ...values.keys()]);
    return copy;
  }

  /** Throws for a value that was surely not meant as it stands. Other programs' lines in the file are not judged. */
  readonly lookup = (name: string): string | undefined => {
    const own = ownValue(this.#own, name);
    if (own !== undefined) return own;
    const { value, file, line, mistake } = this.#file.get(name) ?? {};
    if (mistake)
      throw new UserError('bad-env-file', `${file}:${line}: the value of ${name} ${mistake.what}`, mistake.help);
    return value;
  };

  origin(name: string): 'environment' | EnvFile | undefined {
    if (ownValue(this.#own, name) !== undefined) return 'environment';
    return this.#file.get(name)?.file;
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

function readEnvFiles(own: Values, { dir, environment }: EnvFiles): Assignments {
  const assignments = new Map<string, Assignment & { file: EnvFile }>();
  for (const file of distinct<EnvFile>(['.env', envFileOf(environment)])) {
    const text = readTextIfPresent(join(dir, file), LIMITS.envFileBytes) ?? '';
    if (text.includes('\0')) throw new UserError('bad-env-file', `${file} is not UTF-8 text`, SAVE_AS_UTF8);
    const read = readAssignments(text, (name) => ownValue(own, name) ?? assignments.get(name)?.value);
    for (const each of read) assignments.set(each.name, { ...each, file });
  }
  return assignments;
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
