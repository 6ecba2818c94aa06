// In a large project nearly all the time goes into files of routes, and between two runs nearly none has changed.
import { digest } from '../base/digest';
import type { RouteSpec } from '../graph/specs';
import type { FileInfo } from './files/files';
import type { Context } from './nodes/context';

/** Keeps one text between runs. Losing it only costs time. */
export interface CacheStore {
  /** Changes with the program, whose compiler and plugins shape what is kept. */
  build: string;
  read(): string | undefined;
  /** The text is asked for only if it is to be kept. */
  write(text: () => string): void;
}

export interface CachedRoute {
  document: number;
  index: number;
  spec: RouteSpec;
  /** `with.prompt_file` as written. Prompts are read anew in every run. */
  prompt?: string;
}

interface Content {
  build: string;
  /** The digest of all else that a route's spec and findings depend on. */
  surroundings: string;
  files: Record<string, { stamp: string; routes: CachedRoute[] }>;
}

/** Fewer routes than this compile faster than the cache is written. */
const WORTH_KEEPING = 500;

/** The compiled routes of files that hold nothing else and gave no finding, so also no secret. */
export class RouteCache {
  readonly #store: CacheStore;
  readonly #before: Content | undefined;
  readonly #files = new Map<string, Content['files'][string]>();
  #reused = 0;
  #compiled = 0;

  constructor(store: CacheStore, mayReuse: boolean) {
    this.#store = store;
    try {
      const content: Content | undefined = JSON.parse((mayReuse && store.read()) || 'null');
      this.#before = content?.build === store.build ? content : undefined;
    } catch {
      // A damaged cache is as good as none.
    }
  }

  /** The routes of a file, if it is as it was. Otherwise those that are compiled from it are collected. */
  routesIn(file: FileInfo, text: string): CachedRoute[] | undefined {
    // The identity cannot be known ahead, so a cache that arrives in a commit never passes for this checkout's.
    const stamp = `${file.identity} ${digest(text)}`;
    const known = this.#before?.files?.[file.path];
    this.#files.set(file.path, { stamp, routes: [] });
    if (known?.stamp !== stamp) return undefined;
    this.#files.set(file.path, known);
    this.#reused++;
    return known.routes;
  }

  collect(file: string, route: CachedRoute): void {
    this.#files.get(file)?.routes.push(route);
    this.#compiled++;
  }

  exclude(file: string): void {
    this.#files.delete(file);
  }

  /** Whether what was reused still holds, once all nodes but the routes are compiled. */
  holdsIn(context: Context): boolean {
    return this.#reused === 0 || this.#before?.surroundings === surroundingsOf(context);
  }

  save(context: Context): void {
    const { report } = context;
    if (this.#compiled < WORTH_KEEPING || report.errors > 0) return;
    this.#store.write(() => {
      const files = Object.fromEntries([...this.#files].filter(([path]) => !report.hasFindingsIn(path)));
      return JSON.stringify({ build: this.#store.build, surroundings: surroundingsOf(context), files });
    });
  }
}

function surroundingsOf({ plugged, names }: Context): string {
  const declared = [...plugged].filter(([address]) => names.sites.has(address));
  const facts = declared.map(([, { spec, plugin, written }]) => [
    spec,
    written,
    plugin.definition ? 0 : plugin.schema?.json,
  ]);
  return digest(JSON.stringify(facts));
}
