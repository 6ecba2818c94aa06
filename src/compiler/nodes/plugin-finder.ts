// Finds the plugin that a node names. A third party's code is located, never run.
import { posix } from 'node:path';
import { readPath } from '../../base/dot-path';
import { messageOf, UserError } from '../../base/errors';
import { isObject } from '../../base/json';
import { LIMITS } from '../../base/limits';
import { didYouMean } from '../../base/suggest';
import type { AnyDefinition, Catalog, Role } from '../../sdk/catalog';
import { compileSchema } from '../../sdk/config/compile';
import type { Schema } from '../../sdk/schema';
import { type FileInfo, findPackage, type Home, type ProjectFiles, pathTo, readText, refusalOf } from '../files/files';

export interface Plugin {
  /** As the graph keeps it. */
  name: string;
  /** Absent for a third party's. */
  definition?: AnyDefinition;
  /** Absent for a third party's that ships none. */
  schema?: Schema;
}

const ROLES: Role[] = ['source', 'actor', 'transform', 'logger'];
/** What may be left off the path of a local plugin. */
export const ENDINGS = ['', '.js', '.mjs', '.cjs'];

/** A plugin may be named by a path inside its package. */
export function packageOf(plugin: string): string {
  return /^(?:@[^/]+\/)?[^/]*/.exec(plugin)?.[0] ?? plugin;
}

export class PluginFinder {
  readonly #files: ProjectFiles;
  readonly #catalog: Catalog;
  readonly #schemas = new Map<string, Schema | undefined>();

  constructor(files: ProjectFiles, catalog: Catalog) {
    this.#files = files;
    this.#catalog = catalog;
  }

  find(role: Role, written: string, home: Home, declaring: string): Plugin {
    const definition = this.#catalog.find(role, written);
    if (definition) return { name: definition.name, definition, schema: definition.schema };
    const files = this.#files;
    if (!/^[./]/.test(written)) {
      const found = findPackage(files, '.', packageOf(written));
      if (!found && !files.historic) throw this.#unknown(role, written);
      return {
        name: written,
        schema: found && this.#schemaIn(found, role, { root: found.path, installed: found.real }),
      };
    }
    // The root comes first, as in OrgLoop 0.7.9.
    const paths = [home.root, posix.dirname(declaring)].map((folder) => pathTo(files, folder, written));
    const exists = (path: string): boolean => ENDINGS.some((ending) => files.stat(path + ending));
    // A plugin's built code is rarely in git.
    const path = paths.find(exists) ?? (files.historic ? paths[0] : undefined);
    if (path === undefined) {
      const help = `Looked for ${[...new Set(paths)].join(' and ')}. If it has a build step, run that.`;
      throw new UserError('unknown-plugin', `The plugin "${written}" does not exist`, help);
    }
    const found = files.stat(path);
    const name = path.startsWith('../') ? path : `./${path}`;
    return { name, schema: found?.folder ? this.#schemaIn(found, role, home) : undefined };
  }

  /** The roles in which a built-in answers to this name. */
  rolesOf(written: string): Role[] {
    return ROLES.filter((role) => this.#catalog.find(role, written));
  }

  #unknown(role: Role, written: string): UserError {
    const definitions = this.#catalog.all(role).filter(({ name }) => name !== 'script');
    const listed = `The built-in ${role}s are ${definitions
      .map(({ name }) => name)
      .sort()
      .join(', ')}.`;
    const [other] = this.rolesOf(written);
    if (other) {
      return new UserError(
        'unknown-plugin',
        `"${written}" is built in as ${other === 'actor' ? 'an' : 'a'} ${other} only`,
        listed,
      );
    }
    const short = written.replace(/^@orgloop\/(?:connector|transform|logger)-/, '');
    const names = definitions.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
    const guess = didYouMean(short, names);
    const help = guess ?? `Run "npm install ${written}" in the project. ${listed}`;
    return new UserError('unknown-plugin', `"${written}" is neither a built-in ${role} nor an installed package`, help);
  }

  /** `orgloop.schema` in a package.json names one file, or one for each role. */
  #schemaIn(folder: FileInfo, role: Role, home: Home): Schema | undefined {
    const key = `${role} ${folder.real}`;
    if (this.#schemas.has(key)) return this.#schemas.get(key);
    const declared = readPath(this.#json(posix.join(folder.path, 'package.json'), home), ['orgloop', 'schema']);
    const file = isObject(declared) ? declared[role] : declared;
    const json = typeof file === 'string' ? this.#json(posix.join(folder.path, file), home) : undefined;
    if (typeof file === 'string' && !isObject(json) && !this.#files.historic) {
      throw new UserError('bad-schema', `${folder.path} names the schema "${file}", but holds none there`);
    }
    this.#schemas.set(key, isObject(json) ? compileSchema(json, false) : undefined);
    return this.#schemas.get(key);
  }

  #json(path: string, home: Home): unknown {
    const file = this.#files.stat(path);
    if (!file || refusalOf(this.#files, home, file)) return undefined;
    const text = readText(this.#files, file, LIMITS.attachedFileBytes);
    try {
      return JSON.parse(text);
    } catch (error) {
      throw new UserError('bad-schema', `${path} is not valid JSON: ${messageOf(error)}`);
    }
  }
}
