// Finds and reads the files of a project or a module.

import { posix } from 'node:path';
import { YAMLException } from 'js-yaml';
import { UserError } from '../base/errors';
import { isObject, type JsonObject } from '../base/json';
import { LIMITS } from '../base/limits';
import { schema as groupSchema } from '../generated/group';
import type { Schema } from '../sdk/schema';
import { validPart } from './entries';
import {
  findPath,
  type Home,
  isYaml,
  type ProjectFiles,
  pathTo,
  readText,
  refusalOf,
  withLineFeeds,
  yamlFilesIn,
} from './files/files';
import type { Report, Site } from './report';
import type { CachedRoute, RouteCache } from './route-cache';
import { duplicateKeys, mayBeMisread, misreadings, syntaxFault, type YamlFault } from './yaml/faults';
import { LARGEST_TREE } from './yaml/outline';
import { withText } from './yaml/spelling';
import { Tree } from './yaml/tree';
import { readDocuments } from './yaml/values';

const FOLDERS = ['sources', 'actors', 'connectors', 'transforms', 'loggers', 'routes', 'policies'] as const;
const LISTS = [...FOLDERS, 'modules', 'moved', 'accept'] as const;
/** The keys of the manifest, besides its lists, in which inputs are filled in. */
export const FILLED_MAPS = ['defaults', 'variables'] as const;

/** One member of a list, not yet checked. */
export interface Entry {
  list: (typeof LISTS)[number];
  value: unknown;
  site: Site;
  /** Instead of a value: the route as an earlier run compiled it. */
  cached?: CachedRoute;
}

/** The project's own files, or one module's. */
export interface Unit {
  home: Home;
  /** The manifest or `module.yaml`, and its documents. */
  file: string;
  heads: { value: JsonObject; site: Site }[];
  entries: Entry[];
}

interface LoaderOptions {
  /** For a module. */
  call?: Site['call'];
  /** For the project itself. */
  cache?: RouteCache;
}

export class Loader {
  readonly #files: ProjectFiles;
  readonly #report: Report;
  readonly #call: Site['call'];
  readonly #cache: RouteCache | undefined;
  readonly #unit: Unit;
  readonly #seen = new Set<string>();

  constructor(files: ProjectFiles, report: Report, home: Home, { call, cache }: LoaderOptions = {}) {
    this.#files = files;
    this.#report = report;
    this.#call = call;
    this.#cache = cache;
    this.#unit = { home, file: '', heads: [], entries: [] };
  }

  /** Reads the file at `head`, then all that it lists, then the folders that load by themselves. */
  load(head: string, schema: Schema): Unit {
    const unit = this.#unit;
    const errors = this.#report.errors;
    unit.file = head;
    unit.heads = this.#read(head, schema);
    if (unit.heads.length === 0 && this.#report.errors === errors) {
      // A failed write or checkout leaves such a file, and its plan would remove everything.
      const help = 'Restore what it held. If it is meant to declare nothing, write "routes: []".';
      this.#report.add(this.#top(head), { code: 'empty-manifest', message: `${head} is empty`, help });
    }
    const listing = new Set<string>();
    const paths: Entry[] = [];
    for (const document of unit.heads) {
      for (const entry of entriesOf(document)) {
        const isPath = typeof entry.value === 'string' && FOLDERS.some((folder) => folder === entry.list);
        (isPath ? paths : unit.entries).push(entry);
        // Listing one file must not switch off the policies in another.
        if (isPath && entry.list !== 'routes' && entry.list !== 'policies') listing.add(entry.list);
      }
    }
    for (const { value, site } of paths) {
      for (const path of this.#report.attempt(site, [], () => this.#listed(String(value), site)) ?? []) this.#add(path);
    }
    for (const folder of FOLDERS) {
      const path = posix.join(unit.home.root, folder);
      for (const file of this.#report.attempt(this.#top(path), [], () => yamlFilesIn(this.#files, path)) ?? []) {
        if (!listing.has(folder)) this.#add(file);
        else if (!this.#seen.has(this.#files.stat(file)?.real ?? file)) this.#warnUnlisted(file, head, folder);
      }
    }
    return unit;
  }

  #top(file: string, document = 0): Site {
    return { file, document, path: [], call: this.#call };
  }

  #listed(written: string, site: Site): string[] {
    const files = this.#files;
    const { home } = this.#unit;
    if (written.includes('${')) throw new UserError('variable-not-allowed', 'A path cannot come from a variable');
    if (!/[*?[{]/.test(written) || files.stat(pathTo(files, home.root, written))) {
      const found = findPath(files, home, site.file, written);
      if (found.folder) return yamlFilesIn(files, found.path);
      if (isYaml(found.path) || found.path.endsWith('.json')) return [found.path];
      throw new UserError('not-yaml', `${found.path} is not a YAML file`, 'Its name must end in .yaml or .yml.');
    }
    const picomatch: typeof import('picomatch') = require('picomatch');
    const { base, glob } = picomatch.scan(written);
    const folder = pathTo(files, home.root, base);
    const matches = picomatch(glob, { nocase: true });
    const start = files.stat(folder);
    const refusal = start && refusalOf(files, home, start);
    if (refusal) throw refusal;
    const found = yamlFilesIn(files, folder).filter((path) =>
      matches(folder === '.' ? path : path.slice(folder.length + 1)),
    );
    if (found.length === 0)
      this.#report.warn(site, { code: 'empty-glob', message: `No YAML file matches "${written}"` });
    return found;
  }

  #add(path: string): void {
    for (const document of this.#read(path, groupSchema, this.#cache)) {
      for (const entry of entriesOf(document)) {
        this.#unit.entries.push(entry);
        if (entry.list !== 'routes') this.#cache?.exclude(path);
      }
    }
  }

  #warnUnlisted(file: string, head: string, list: string): void {
    this.#report.warn(this.#top(file), {
      code: 'unlisted-file',
      message: `${file} is not loaded, since "${list}" in ${head} lists other files`,
      help: 'List it there too, or move it away.',
    });
  }

  /** A file is read once, however many lists and folders lead to it. */
  documents(path: string, cache?: RouteCache): unknown[] {
    const documents = this.#report.attempt(this.#top(path), [], () => {
      const file = this.#files.stat(path);
      if (!file) throw new UserError('missing-file', `${path} is a link that leads nowhere`);
      if (this.#seen.has(file.real)) return [];
      this.#seen.add(file.real);
      const refusal = refusalOf(this.#files, this.#unit.home, file);
      if (refusal) throw refusal;
      const text = withLineFeeds(readText(this.#files, file, LIMITS.yamlFileBytes));
      this.#report.remember(path, text);
      const routes = cache?.routesIn(file, text);
      for (const cached of routes ?? []) {
        const site = memberSite(this.#top(path, cached.document), 'routes', cached.index);
        this.#unit.entries.push({ list: 'routes', value: undefined, site, cached });
      }
      return routes ? [] : this.#parse(path, text);
    });
    if (!documents && !this.#report.broken.has(path)) this.#report.broken.set(path, '');
    return documents ?? [];
  }

  #read(path: string, schema: Schema, cache?: RouteCache): Unit['heads'] {
    return this.documents(path, cache).flatMap((document, index) => {
      const site = this.#top(path, index);
      if (isObject(document)) return [{ value: this.#validDocument(site, schema, document), site }];
      const help = 'Start it with a key such as "routes:".';
      if (document != null) this.#report.add(site, { code: 'wrong-type', message: 'A file must hold a map', help });
      return [];
    });
  }

  /** What may use inputs is left for later, when they have been filled in. */
  #validDocument(site: Site, schema: Schema, document: JsonObject): JsonObject {
    const lists = LISTS.filter((list) => Array.isArray(document[list]));
    const maps = FILLED_MAPS.filter((key) => isObject(document[key]));
    const hollow = { ...document };
    for (const key of lists) hollow[key] = [];
    for (const key of maps) hollow[key] = {};
    const valid = validPart(this.#report, site, schema, withText(schema.json, hollow)) as JsonObject;
    for (const key of [...lists, ...maps]) if (valid[key]) valid[key] = document[key];
    return valid;
  }

  #parse(path: string, text: string): unknown[] | undefined {
    const report = this.#report;
    const complain = (faults: YamlFault[]): void => {
      for (const { span, summary, ...rest } of faults)
        report.add({ ...this.#top(path), span }, { ...rest, message: summary });
    };
    const parse = (allowDuplicates: boolean): unknown[] | undefined => {
      try {
        return readDocuments(text, allowDuplicates);
      } catch (error) {
        if (!(error instanceof YAMLException)) throw error;
        if (allowDuplicates || error.reason !== 'duplicated mapping key')
          return void complain([syntaxFault(text, error)]);
        const duplicates = text.length > LARGEST_TREE ? [] : duplicateKeys(new Tree(text));
        complain(duplicates.length > 0 ? duplicates : [syntaxFault(text, error)]);
        return parse(true);
      }
    };
    const documents = parse(false);
    const tree = documents && mayBeMisread(text) ? report.tree(path) : undefined;
    const faults = tree instanceof Tree ? misreadings(tree) : (tree?.misreadings() ?? []);
    complain(faults);
    if (documents && faults.every(({ severity }) => severity === 'warning')) return documents;
    report.broken.set(path, text);
    return undefined;
  }
}

function entriesOf({ value, site }: Unit['heads'][number]): Entry[] {
  const entries: Entry[] = [];
  for (const list of LISTS) {
    const members = value[list];
    if (!Array.isArray(members)) continue;
    members.forEach((member, index) => {
      entries.push({ list, value: member, site: memberSite(site, list, index), cached: undefined });
    });
  }
  return entries;
}

/** Every field is set, even to undefined, so that V8 gives all of a project's many sites one shape. */
function memberSite({ file, document, call }: Site, list: string, index: number): Site {
  return { file, document, path: [list, index], call, address: undefined };
}
