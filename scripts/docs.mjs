// Writes docs/reference and schemas/editor. With --check it changes nothing, and fails if any of them is stale.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readPlugins } from './lib/catalog.mjs';
import { editorSchemas } from './lib/editor-schemas.mjs';
import { referencePages } from './lib/reference.mjs';
import { root } from './lib/schemas.mjs';

const plugins = await readPlugins();
const files = [
  ...Object.entries(await referencePages(plugins)).map(([name, text]) => [`docs/reference/${name}`, text]),
  ...Object.entries(editorSchemas(plugins)).map(([name, json]) => [
    `schemas/editor/${name}`,
    `${JSON.stringify(json)}\n`,
  ]),
];

for (const [name, text] of files) {
  const path = join(root, name);
  if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
  if (process.argv.includes('--check')) {
    console.error(`${name} is stale: run "npm run docs".`);
    process.exitCode = 1;
  } else {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    console.log(`Wrote ${name}`);
  }
}
