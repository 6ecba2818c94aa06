import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';
import { readSchema, root } from './schemas.mjs';

/** The built-in plugins' definitions, each with `schema` and `routeSchema` as they are in schemas/, prose included. */
export async function readPlugins() {
  await import('../generate.mjs');
  const { builtIns } = await importSource('src/generated/plugins.ts');
  const files = globSync(['schemas/**/*.json', '!schemas/editor/**'], { cwd: root });
  const byTitle = new Map(files.map((each) => [JSON.parse(readFileSync(join(root, each), 'utf8')).title, each]));
  const whole = (schema) => {
    if (schema && !byTitle.has(schema.json.title)) throw new Error(`No schema file has the title ${schema.json.title}`);
    return schema && readSchema(byTitle.get(schema.json.title));
  };
  return builtIns()
    .map((each) => ({ ...each, schema: whole(each.schema), routeSchema: whole(each.routeSchema) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The exports of a TypeScript file of the product. */
export async function importSource(entry) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    external: ['typescript', 'pg-native'],
    write: false,
    logLevel: 'error',
  });
  const module = { exports: {} };
  const file = join(root, 'dist/lib/plugins.cjs');
  new Function('module', 'require', '__dirname', outputFiles[0].text)(module, createRequire(file), join(file, '..'));
  return module.exports;
}
