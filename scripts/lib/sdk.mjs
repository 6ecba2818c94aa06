// Builds dist/sdk: the `orgloop/sdk` exports, laid out as a small package of their own that `add` can hand to a plugin.
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { root } from './schemas.mjs';

export async function buildSdk(options) {
  const outdir = join(root, 'dist/sdk');
  const { name, version, license, exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const manifest = JSON.stringify({ name, version, license, exports }, undefined, 2).replaceAll('./dist/sdk/', './');
  mkdirSync(outdir, { recursive: true });
  writeFileSync(join(outdir, 'package.json'), `${manifest}\n`);

  const entryPoints = ['src/sdk/public/index.ts', 'src/sdk/public/testing.ts'];
  const tsc = [join(root, 'node_modules/typescript/bin/tsc'), '--project', 'src/sdk/public'];
  const [bundle] = await Promise.all([
    build({ ...options, entryPoints, outdir, format: 'cjs', minifyWhitespace: false, minifySyntax: false }),
    promisify(execFile)(process.execPath, tsc, { cwd: root }),
  ]);
  return bundle;
}
