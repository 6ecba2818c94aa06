import { spawnSync } from 'node:child_process';
import { build } from 'esbuild';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { yamlMapsOnDemand } from '../../scripts/lib/yaml-maps.mjs';

const TEXT = `
named: &named { a: 1, __proto__: 2 }
block: &block
  0: zero
  a: 1
  1: one
flow: { a: 1, 2: two, 0: zero }
merged: { <<: [*named, *block], 1: other }
pair: [3: three]
`;

test("the bundled js-yaml reads the same values, and keeps numeric keys out of V8's arrays", async () => {
  const contents = `
    import { load } from 'js-yaml';
    const value = load(${JSON.stringify(TEXT)});
    const isSparse = new Function('map', 'return %HasDictionaryElements(map)');
    const { named, block, flow, merged, pair } = value;
    console.log(JSON.stringify([value, [named, block, flow, merged, pair[0]].map((map) => isSparse(map))]));`;
  const { outputFiles } = await build({
    ...{ stdin: { contents, resolveDir: import.meta.dirname }, bundle: true, write: false },
    plugins: [yamlMapsOnDemand()],
  });
  const { stdout } = spawnSync(process.execPath, ['--allow-natives-syntax'], { input: outputFiles[0].text });
  expect(String(stdout).trim()).toBe(JSON.stringify([load(TEXT), [false, true, true, true, true]]));
});
