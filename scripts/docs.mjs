// Writes docs/reference, schemas/editor and the README's captures. It needs a build.
// With --check it changes nothing, and fails if any of them is stale.
import { importSource, readPlugins } from './lib/catalog.mjs';
import { commandsPage } from './lib/commands.mjs';
import { editorSchemas } from './lib/editor-schemas.mjs';
import { publish } from './lib/publish.mjs';
import { referencePages } from './lib/reference.mjs';

const plugins = await readPlugins();
const { SYSTEM_KINDS } = await importSource('src/graph/address.ts');
const files = [
  ['docs/reference/commands.md', commandsPage()],
  ...Object.entries(await referencePages(plugins)).map(([name, text]) => [`docs/reference/${name}`, text]),
  ...Object.entries(editorSchemas(plugins, SYSTEM_KINDS)).map(([name, json]) => [
    `schemas/editor/${name}`,
    `${JSON.stringify(json)}\n`,
  ]),
];

for (const [name, text] of files) publish(name, text);
await import('./captures.mjs');
