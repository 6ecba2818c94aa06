import { posix } from 'node:path';
import { readPath } from '../../base/dot-path';
import { UserError } from '../../base/errors';
import { isObject, type JsonObject, textOf } from '../../base/json';
import { LIMITS } from '../../base/limits';
import { schema as moduleSchema } from '../../generated/module';
import { schema as callSchema } from '../../generated/module-call';
import { validPart } from '../entries';
import type { Selection } from '../environments';
import { findPackage, findPath, type Home, type ProjectFiles } from '../files/files';
import { type Entry, Loader, type Unit } from '../load';
import { type Report, type Site, within } from '../report';
import { Inputs, type InputValues, usesInputs } from './inputs';

/** The project itself, or one instance of a module. */
export interface Scope {
  /** Goes before each name that is declared here: empty, or as in `team.payments.`. */
  prefix: string;
  home: Home;
  /** The manifest, or the module's `module.yaml`. */
  file: string;
  parent?: Scope;
  /** How many instances the same call makes. */
  copies: number;
  /** Absent for a project that has none. */
  inputs?: InputValues;
}

/** An entry with its module's inputs filled in. */
export interface Declaration extends Entry {
  scope: Scope;
  /** As it stands in the file. */
  written: unknown;
}

interface Module {
  unit: Unit;
  inputs: Inputs;
}

const CAN_BE_DISABLED = new Set(['sources', 'actors', 'connectors', 'routes', 'transforms', 'loggers', 'modules']);

/** Flattens a project and the modules that it calls into one list. */
export class Expansion {
  readonly declarations: Declaration[] = [];
  /** The prefixes of instances that could not be expanded, whose names are therefore unknown. */
  readonly failed: string[] = [];
  /** The entries, module calls among them, that have `enabled: false`. */
  readonly disabled: Declaration[] = [];
  /** The project, and then every instance of a module. */
  readonly scopes: Scope[] = [];
  readonly #files: ProjectFiles;
  readonly #report: Report;
  readonly #modules = new Map<string, Module>();
  readonly #calls = new Map<string, Site>();
  #size = 0;

  constructor(files: ProjectFiles, report: Report, project: Unit, { inputs, failed }: Selection) {
    this.#files = files;
    this.#report = report;
    const scope = { prefix: '', home: project.home, file: project.file, copies: 1, inputs };
    this.scopes.push(scope);
    if (failed) this.failed.push('');
    // Most files use no input, and their entries need not be copied.
    const filled = new Set(inputs ? report.files.filter((file) => usesInputs(report.textOf(file))) : []);
    for (const { list, value: written, site, cached } of failed ? [] : project.entries) {
      const isFilled = inputs && filled.has(site.file);
      const value = isFilled ? inputs.declared.fill(site, written, inputs.values) : written;
      if (isFilled && value === undefined) this.failed.push(fixedPartOfName(written));
      else this.#add({ list, value, site, cached, scope, written }, []);
    }
  }

  #add(declaration: Declaration, callers: Module[]): void {
    const { list, value } = declaration;
    if (isObject(value) && value.enabled === false && CAN_BE_DISABLED.has(list)) this.disabled.push(declaration);
    else if (list === 'modules') this.#call(declaration, callers);
    else this.declarations.push(declaration);
  }

  #call({ value, site, scope }: Declaration, callers: Module[]): void {
    const report = this.#report;
    const call = validPart(report, site, callSchema, value);
    const { name, source } = call;
    if (name === undefined) return;
    const full = scope.prefix + name;
    const first = this.#calls.get(full);
    if (first) {
      const related = { note: 'The first is here', site: within(first, 'name') };
      report.add(site, { path: ['name'], code: 'duplicate-name', message: `Two modules are named "${name}"`, related });
      return;
    }
    this.#calls.set(full, site);
    const module =
      source === undefined
        ? undefined
        : report.attempt(site, ['source'], () => this.#open(source, site, scope, full, callers));
    if (!module) return void this.failed.push(`${full}.`);

    const instances = call.for_each ? Object.entries(call.for_each) : [[undefined, undefined] as const];
    for (const [key, own] of instances) {
      if (this.#outgrows(site, module.unit.entries.length + 1)) return;
      const instance = key === undefined ? full : `${full}.${key}`;
      const each = key === undefined ? undefined : { key, inputs: (own ?? {}) as JsonObject };
      const inputs = module.inputs.accept({ site, shared: call.inputs ?? {}, each });
      if (!inputs) {
        this.failed.push(`${instance}.`);
        continue;
      }
      const inner = {
        prefix: `${instance}.`,
        home: module.unit.home,
        file: module.unit.file,
        parent: scope,
        copies: instances.length,
        inputs: { declared: module.inputs, values: inputs },
      };
      this.scopes.push(inner);
      const from = { site: within(site, 'name'), instance };
      for (const entry of module.unit.entries) {
        const at = { ...entry.site, call: from };
        const filled = module.inputs.fill(at, entry.value, inputs);
        if (filled === undefined) this.failed.push(inner.prefix + fixedPartOfName(entry.value));
        else this.#add({ ...entry, value: filled, site: at, scope: inner, written: entry.value }, [...callers, module]);
      }
    }
  }

  #outgrows(site: Site, entries: number): boolean {
    const already = this.#size > LIMITS.moduleEntries;
    this.#size += entries;
    if (this.#size <= LIMITS.moduleEntries) return false;
    const message = `Modules expand to more than the limit of ${LIMITS.moduleEntries} entries`;
    if (!already) this.#report.add(site, { path: ['name'], code: 'too-large', message });
    // What was expanded so far is dropped, so that the refusal is quick.
    this.declarations.length = 0;
    this.failed[0] = '';
    return true;
  }

  #open(source: string, site: Site, scope: Scope, instance: string, callers: Module[]): Module {
    const files = this.#files;
    const isLocal = /^[./]/.test(source);
    const folder = isLocal
      ? findPath(files, scope.home, site.file, source)
      : findPackage(files, scope.home.root, source);
    if (!folder) {
      const help = `Run "npm install ${source}". A folder of this project is written with "./" in front.`;
      throw new UserError('unknown-module', `No package "${source}" is installed`, help);
    }
    let module = this.#modules.get(folder.real);
    if (module && callers.includes(module)) throw new UserError('module-cycle', `The module "${source}" calls itself`);
    if (callers.length >= LIMITS.moduleDepth) {
      throw new UserError('too-deep', `Modules are nested deeper than the limit of ${LIMITS.moduleDepth}`);
    }
    if (module) return module;
    const head = files.list(folder.path).find(({ name }) => /^module\.ya?ml$/i.test(name));
    if (!head) throw new UserError('unknown-module', `"${source}" is not a folder with a module.yaml`);
    const home = { root: folder.path, installed: isLocal ? scope.home.installed : folder.real };
    const loader = new Loader(files, this.#report, home, { call: { site: within(site, 'name'), instance } });
    const unit = loader.load(posix.join(folder.path, head.name), moduleSchema);
    module = { unit, inputs: new Inputs(this.#report, unit, 'module') };
    this.#modules.set(folder.real, module);
    return module;
  }
}

/** The start of an entry's name, up to any input in it. */
function fixedPartOfName(entry: unknown): string {
  return textOf(readPath(entry, ['name']) ?? readPath(entry, ['id'])).split('${')[0] ?? '';
}
