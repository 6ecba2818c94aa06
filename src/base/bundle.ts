import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Given to the bundle by `cli/code-cache.ts`; absent when the source runs as it is, as in tests. */
declare const importModule: ((url: string) => Promise<unknown>) | undefined;
declare const runBundle: (name: string) => unknown;

/** A file that the build puts beside the bundle: `name.cjs` for each `name.entry.ts`. */
export function bundledFile(name: string): string {
  return typeof importModule === 'undefined' ? join(__dirname, '../../dist/lib', name) : join(__dirname, name);
}

/** Loads a module that is not part of the bundle. */
export function importFile<Module>(path: string): Promise<Module> {
  const { href } = pathToFileURL(path);
  return (typeof importModule === 'undefined' ? import(href) : importModule(href)) as Promise<Module>;
}

/** The exports of another bundle, which is run as this one is, with a code cache. */
export function loadBundle<Exports>(name: string): Exports {
  return runBundle(name) as Exports;
}
