#!/usr/bin/env node
// Runs the bundles with V8's code cache, which saves parsing and compiling them on every start.
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

const root = dirname(__dirname);
const argv = process.argv.slice(2);
// A cache holds only the functions that have run, so each command keeps its own.
const command = argv.find((word) => /^[a-z-]{3,16}$/.test(word) && word[0] !== '-') ?? 'help';

// Code that comes from a cache cannot use `import()`, so it borrows ours.
const importModule = (url) => import(url);

/** Gives a bundle's exports. */
function runBundle(name) {
  const bundle = join(root, 'dist', 'lib', `${name}.cjs`);
  const cache = join(root, 'dist', 'cache', `${name}-${command}-${process.versions.v8}-${process.arch}.bin`);
  let cachedData;
  try {
    cachedData = readFileSync(cache);
  } catch {}
  const script = new Script(readFileSync(bundle, 'latin1'), { filename: bundle, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.once('exit', (code) => {
      if (code !== 0) return;
      // An installation that is read-only just starts a little slower.
      try {
        mkdirSync(dirname(cache), { recursive: true });
        writeFileSync(`${cache}.${process.pid}`, script.createCachedData());
        renameSync(`${cache}.${process.pid}`, cache);
      } catch {}
    });
  }
  return script.runInThisContext()(require, bundle, dirname(bundle), importModule, runBundle);
}

runBundle('cli').main(argv, root);
