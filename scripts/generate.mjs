// Writes src/generated: a type and a precompiled validator for each schema, and the tables of plugins and commands.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { readSchema, root } from './lib/schemas.mjs';

const out = join(root, 'src/generated');
const find = (pattern) => globSync(pattern, { cwd: root }).sort();
const written = new Set();

function write(name, text) {
  const path = join(out, name);
  written.add(path);
  if (!existsSync(path) || readFileSync(path, 'utf8') !== text) writeFileSync(path, text);
}

/** Descriptions are for editors and the reference; the bundle does without them. */
const withoutProse = (schema) =>
  JSON.stringify(schema, (key, value) => (key === 'description' && typeof value === 'string' ? undefined : value));

async function generateSchema(file) {
  const name = basename(file, '.json');
  const schema = readSchema(file);
  const stamp = `// Generated from ${file}: ${(await import('node:crypto')).hash('sha1', JSON.stringify(schema))}\n`;
  const typed = join(out, `${name}.ts`);
  const validator = join(out, `${name}.validator.ts`);
  written.add(typed).add(validator);
  if (existsSync(typed) && existsSync(validator) && readFileSync(typed, 'utf8').startsWith(stamp)) return;

  const [{ default: Ajv }, { default: standalone }, { compile }] = await Promise.all([
    import('ajv'),
    import('ajv/dist/standalone/index.js'),
    import('json-schema-to-typescript'),
  ]);
  const lean = JSON.parse(withoutProse(schema));
  const ajv = new Ajv({
    allErrors: true,
    allowUnionTypes: true,
    strictTypes: false,
    strictRequired: false,
    validateFormats: false,
    unicode: false,
    logger: false,
    keywords: ['x-program', 'x-secret', 'x-secret-keys', 'x-static', 'x-unordered'],
    code: { source: true, esm: true },
  });
  const code = standalone(ajv, ajv.compile(lean));
  write(`${name}.validator.ts`, `// @ts-nocheck\n${code}\n`);
  const types = await compile(requireDefaults(structuredClone(schema)), schema.title, {
    bannerComment: '',
    format: false,
    ignoreMinAndMaxItems: true,
  });
  write(
    `${name}.ts`,
    `${stamp}import type { Schema } from '../sdk/schema';\nimport { validate } from './${name}.validator';\n${types}
export const schema = { json: ${JSON.stringify(lean)}, validate } as unknown as Schema<${schema.title}>;\n`,
  );

  /** A plugin gets its config with the defaults filled in, so its type says that they are there. */
  function requireDefaults(node) {
    if (!file.startsWith('schemas/plugins/') || !node?.properties) return node;
    const filled = Object.entries(node.properties).filter(([, each]) => requireDefaults(each).default !== undefined);
    node.required = [...(node.required ?? []), ...filled.map(([key]) => key)];
    return node;
  }
}

mkdirSync(out, { recursive: true });
for (const file of find(['schemas/**/*.json', '!schemas/editor/**'])) await generateSchema(file);

const plugins = find('src/plugins/*/index.ts').map((file) => basename(dirname(file)));
write(
  'plugins.ts',
  `import type { AnyDefinition } from '../sdk/catalog';
${plugins.map((name, index) => `import * as plugin${index} from '../plugins/${name}';`).join('\n')}
const modules = [${plugins.map((_, index) => `plugin${index}`).join(', ')}];
export const builtIns = (): AnyDefinition[] => modules.flatMap((each) => Object.values(each) as AnyDefinition[]);\n`,
);

const commands = find('src/commands/**/*.ts')
  .filter((file) => readFileSync(join(root, file), 'utf8').includes('export default class'))
  .map((file) => file.slice('src/commands/'.length, -'.ts'.length))
  .map((path) => ({ path, id: path.replace(/\/index$/, '').replace('/', ':') }));
write(
  'command-ids.ts',
  `export const COMMAND_IDS: readonly string[] = ${JSON.stringify(commands.map(({ id }) => id))};\n`,
);
write(
  'commands.ts',
  `export const COMMANDS: Record<string, () => unknown> = {
${commands.map(({ id, path }) => `  '${id}': () => require('../commands/${path}').default,`).join('\n')}
};\n`,
);

for (const path of globSync('*', { cwd: out, absolute: true })) if (!written.has(path)) rmSync(path);
