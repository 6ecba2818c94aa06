// Bundles the CLI and all that it depends on into dist, so that the installed package has no dependencies.
import { cpSync, rmSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';
import { thirdPartyNotices } from './lib/notices.mjs';
import { applyPatches } from './lib/patches.mjs';
import { root } from './lib/schemas.mjs';
import { buildSdk } from './lib/sdk.mjs';

await import('./generate.mjs');

const dist = join(root, 'dist');
const shared = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20.20',
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  legalComments: 'external',
  metafile: true,
  // Optional dependencies that nothing here reaches.
  external: ['typescript', 'pg-native'],
  // Its ES module looks for its own folder through `import.meta`, which a CommonJS bundle lacks.
  alias: { '@photostructure/sqlite': './node_modules/@photostructure/sqlite/dist/index.cjs' },
  logLevel: 'warning',
};

/** Code that runs apart from the main bundle, such as a worker, lives in a `NAME.entry.ts`. */
const entries = Object.fromEntries(
  globSync('src/**/*.entry.ts', { cwd: root }).map((file) => [basename(file).split('.')[0], file]),
);

/** Every start reads the whole main bundle, so each large library that only some commands load has a bundle of its own. */
const LARGE_LIBRARIES = [
  '@exodus/bytes/encoding.js',
  'ajv',
  'execa',
  'pg',
  'prom-client',
  're2js',
  'refa',
  'undici',
  'yaml',
];
const bundleOf = (library) => `library-${library.match(/[\w-]+/)[0]}`;

rmSync(dist, { recursive: true, force: true });
const bundles = await Promise.all([
  buildCached('cli', { entryPoints: ['src/cli/main.ts'], plugins: [withoutLargeLibraries()] }),
  ...LARGE_LIBRARIES.map((library) =>
    buildCached(bundleOf(library), {
      stdin: { contents: `module.exports = require('${library}');`, resolveDir: root },
    }),
  ),
  buildCached('screens', {
    entryPoints: ['src/views/screens/index.tsx'],
    plugins: [applyPatches()],
    define: { 'process.env.NODE_ENV': '"production"', 'import.meta.url': '""' },
    // Ink's dependencies ask for two versions of it, and the older is many times slower.
    alias: { 'string-width': 'string-width' },
  }),
  build({
    ...shared,
    entryPoints: entries,
    outdir: join(dist, 'lib'),
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
  }),
  buildSdk(shared),
]);

// SQLite looks for its binary in ../prebuilds, seen from the bundle.
cpSync(join(root, 'node_modules/@photostructure/sqlite/prebuilds'), join(dist, 'prebuilds'), { recursive: true });
cpSync(join(root, 'node_modules/jq-wasm/dist/build/jq.wasm'), join(dist, 'lib/jq.wasm'));

await writeFile(join(root, 'THIRD_PARTY_NOTICES'), thirdPartyNotices(bundles.map(({ metafile }) => metafile)));

/** One function expression in ASCII, which src/cli/code-cache.ts compiles with a code cache and calls. */
function buildCached(name, { plugins = [], ...options }) {
  return build({
    ...shared,
    ...options,
    outfile: join(dist, `lib/${name}.cjs`),
    format: 'cjs',
    supported: { 'dynamic-import': false },
    banner: {
      js: '(function (require, __filename, __dirname, importModule, runBundle) { "use strict"; const module = {};',
    },
    footer: { js: 'return module.exports; })' },
    plugins: [...plugins, asciiOnly()],
  });
}

/** Has an import of a large library run that library's own bundle. */
function withoutLargeLibraries() {
  const namespace = 'large-library';
  return {
    name: namespace,
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^[^.]/ }, ({ path }) => (LARGE_LIBRARIES.includes(path) ? { path, namespace } : undefined));
      onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: `module.exports = runBundle('${bundleOf(path)}');`,
      }));
    },
  };
}

/** esbuild escapes strings but not regular expressions; one-byte text is the fastest for V8 to read. */
function asciiOnly() {
  return {
    name: 'ascii-only',
    setup({ initialOptions, onEnd }) {
      onEnd(async ({ errors }) => {
        if (errors.length > 0) return;
        const text = await readFile(initialOptions.outfile, 'utf8');
        const escaped = text.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
        await writeFile(initialOptions.outfile, escaped);
      });
    },
  };
}
