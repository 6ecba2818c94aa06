// Runs the bundles with V8's code cache, which saves parsing and compiling them on every start.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

export interface CodeCache {
  /** A cache holds only the functions that have run, so each command keeps its own. */
  key: string;
  /** The command may never exit by itself, and V8 forgets its start-up code in time, so the cache is saved early. */
  staysUp?: boolean;
}

const SAVE_EARLY_AFTER_MS = 3000;

const loaded = new Map<string, unknown>();
let cache: CodeCache | undefined;

export function useCodeCache(chosen: CodeCache): void {
  cache = chosen;
}

/** The exports of `dist/lib/<name>.cjs`, which `scripts/build.mjs` writes as one function expression in ASCII. */
export function runBundle<Exports>(name: string): Exports {
  if (!loaded.has(name)) {
    const file = join(__dirname, `${name}.cjs`);
    // Code that comes from a cache cannot use `import()`, so the bundle is given this file's.
    const importModule = (url: string): Promise<unknown> => import(url);
    loaded.set(name, compile(name, file).runInThisContext()(require, file, __dirname, importModule, runBundle));
  }
  return loaded.get(name) as Exports;
}

function compile(name: string, filename: string): Script {
  const source = readFileSync(filename, 'latin1');
  if (!cache) return new Script(source, { filename });
  const path = join(__dirname, '../cache', `${name}-${cache.key}-${process.versions.v8}-${process.arch}.bin`);
  const cachedData = readCache(path);
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) saveOnce(() => writeCache(path, script), cache);
  return script;
}

function saveOnce(save: () => void, { staysUp }: CodeCache): void {
  // A command that fails has mostly stopped early, and its cache would lack the code of a normal run.
  const saveAtExit = (code: number): void => {
    if (code !== 1) save();
  };
  process.once('exit', saveAtExit);
  if (!staysUp) return;
  setTimeout(() => {
    process.off('exit', saveAtExit);
    save();
  }, SAVE_EARLY_AFTER_MS).unref();
}

function readCache(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined; // This is the command's first run.
  }
}

function writeCache(path: string, script: Script): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.${process.pid}`, script.createCachedData());
    renameSync(`${path}.${process.pid}`, path);
  } catch {
    // An installation that is read-only just starts a little slower.
  }
}
