import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Given to the bundle by `bin/run.js`; absent when the source runs as it is, as in tests. */
declare const importModule: ((url: string) => Promise<unknown>) | undefined;

/** A file that the build puts beside the bundle: `name.cjs` for each `name.entry.ts`, or `name.mjs` for a `.tsx`. */
export function bundledFile(name: string): string {
  return typeof importModule === 'undefined' ? join(__dirname, '../../dist/lib', name) : join(__dirname, name);
}

/** Loads a module that is not part of the bundle. */
export function importFile<Module>(path: string): Promise<Module> {
  const { href } = pathToFileURL(path);
  return (typeof importModule === 'undefined' ? import(href) : importModule(href)) as Promise<Module>;
}
