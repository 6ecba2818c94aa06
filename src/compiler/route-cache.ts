// In a large project nearly all the time goes into files of routes, and between two runs nearly none has changed.
import { obtain } from '../base/collections';
import { digest } from '../base/digest';
import type { RouteSpec } from '../graph/specs';
import type { FileInfo } from './files/files';
import type { Report } from './report';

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
  prompt?: string | string[];
}

interface Content {
  build: string;
  /** The digest of all else that a route's spec and findings depend on. */
  surroundings: string;
  files: Record<string, { stamp: string; routes: CachedRoute[] }>;
  /** On disk, the parts of specs that tend to repeat stand here once, and a spec has their places in this list. */
  parts: unknown[];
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
    // What such a file compiles to depends on the manifest too.
    if (text.includes('${inputs.')) return undefined;
    // Nobody can predict a file's identity on disk, so a forged cache that arrives in a commit never matches.
    const stamp = `${file.identity} ${digest(text)}`;
    const known = this.#before?.files?.[file.path];
    this.#files.set(file.path, { stamp, routes: [] });
    if (known?.stamp !== stamp) return undefined;
    this.#files.set(file.path, known);
    this.#reused++;
    const parts = this.#before?.parts ?? [];
    for (const route of known.routes) replaceParts(route, (place) => parts[place as number]);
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
  holdsIn(surroundings: () => string): boolean {
    return this.#reused === 0 || this.#before?.surroundings === surroundings();
  }

  save(report: Report, surroundings: () => string): void {
    if (this.#compiled < WORTH_KEEPING || report.errors > 0) return;
    this.#store.write(() => {
      const places = new Map<string, number>();
      const packed = (route: CachedRoute): CachedRoute => {
        const copy = { ...route, spec: { ...route.spec, when: { ...route.spec.when } } };
        replaceParts(copy, (part) => obtain(places, JSON.stringify(part), () => places.size));
        return copy;
      };
      const files: Content['files'] = Object.fromEntries(
        [...this.#files]
          .filter(([path]) => !report.hasFindingsIn(path))
          .map(([path, { stamp, routes }]) => [path, { stamp, routes: routes.map(packed) }]),
      );
      const parts = [...places.keys()].map((text) => JSON.parse(text));
      return JSON.stringify({ build: this.#store.build, surroundings: surroundings(), files, parts });
    });
  }
}

function replaceParts(route: CachedRoute, replace: (part: unknown) => unknown): void {
  const swap = replace as <Part>(part: Part) => Part;
  const { spec } = route;
  const { when } = spec;
  spec.then = swap(spec.then);
  when.source = swap(when.source);
  if (when.events !== undefined) when.events = swap(when.events);
  if (spec.transforms !== undefined) spec.transforms = swap(spec.transforms);
  if (spec.with !== undefined) spec.with = swap(spec.with);
  if (spec.wake !== undefined) spec.wake = swap(spec.wake);
  if (route.prompt !== undefined) route.prompt = swap(route.prompt);
}
