// Makes Ink a script that can have a code cache, and spares it the work that would cost more than most commands do.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { root } from './schemas.mjs';

const standIn = (name) => join(root, 'src/views/screens/stand-ins', `${name}.ts`);

/** What libraries get in place of these modules. */
const STAND_INS = {
  'yoga-layout': 'yoga',
  'string-width': 'string-width',
  '#supports-color': 'supports-color',
  // It takes even an empty CI for yes, so that nothing would be drawn. The screens are never loaded in CI.
  'is-in-ci': 'absent',
  // Always turned off.
  'patch-console': 'absent',
};

/** By file, what to replace. The build fails if a new version no longer has it. */
const EDITS = {
  // Its developer tools are behind top-level awaits.
  'ink/build/reconciler.js': [/await (import\('.\/devtools.js'\)|loadPackageJson\(\))/g, 'undefined'],
  // These keep every text that was ever drawn, so `top` and `logs --follow` would grow for as long as they run.
  'ink/build/measure-text.js': [/cache\.set\(.*/, ''],
  'ink/build/wrap-text.js': [/cache\[cacheKey\] = .*/, ''],
  // It would load an HTTP client to fetch this URL.
  'yoga-layout/dist/binaries/yoga-wasm-base64-esm.js': [
    /H="(data:application\/octet-stream;base64,)([^"]+)";/,
    'H="$1";w=Buffer.from("$2","base64");',
  ],
  // It makes four sets for each cell of the screen, though few differ in style from the one before.
  '@alcalzone/ansi-tokenize/build/styledChars.js': [
    /else (?=\{\s+ret \+= ansiCodesToString\(diffAnsiCodes\(chars\[i - 1\])/,
    'else if (char.styles.length !== chars[i - 1].styles.length || char.styles.some((code, at) => code !== chars[i - 1].styles[at])) ',
  ],
};

export function lightInk() {
  return {
    name: 'light-ink',
    setup({ initialOptions, onResolve, onLoad }) {
      initialOptions.inject = [standIn('segmenter')];
      initialOptions.define = {
        'process.env.NODE_ENV': '"production"',
        'process.env.DEV': '"false"',
        'import.meta.url': '""',
        'Intl.Segmenter': 'Segmenter',
      };
      onResolve({ filter: new RegExp(`^(${Object.keys(STAND_INS).join('|')})$`) }, ({ path, importer }) =>
        importer.startsWith(join(root, 'src')) ? undefined : { path: standIn(STAND_INS[path]) },
      );
      for (const [file, [pattern, replacement]] of Object.entries(EDITS))
        onLoad({ filter: new RegExp(`${file.replaceAll('/', '[\\\\/]')}$`) }, async ({ path }) => {
          const source = await readFile(path, 'utf8');
          if (source.search(pattern) < 0) throw new Error(`${file} no longer has ${pattern}`);
          return { contents: source.replace(pattern, replacement) };
        });
    },
  };
}
