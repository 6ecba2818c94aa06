import { readFile } from 'node:fs/promises';

const GUARD =
  /function createMapping\(\) \{\s*const mapping = \{\};([^}]*\}\);\s*delete mapping\[0\];)\s*return mapping;\s*\}/;
const SETTER = 'function setProperty(object, key, value) {';

/**
 * Sparse numbers as keys take V8 quadratic time, so js-yaml prepares every map for them, at a seventh of the time of a
 * large plan. This gives a map the same preparation just before its first key that starts with a digit.
 */
export function yamlMapsOnDemand() {
  return {
    name: 'yaml-maps-on-demand',
    setup({ onLoad }) {
      onLoad({ filter: /js-yaml[\\/]dist[\\/]js-yaml\.mjs$/ }, async ({ path }) => {
        const text = await readFile(path, 'utf8');
        const [whole, guard] = GUARD.exec(text) ?? [];
        if (!whole || !text.includes(SETTER)) throw new Error('js-yaml makes its maps differently now');
        const prepare = `const first = key.charCodeAt(0);
          if (first >= 48 && first <= 57 && !prepared.has(object)) { const mapping = object; prepared.add(mapping); ${guard} }`;
        return {
          contents: text
            .replace(whole, 'const prepared = new WeakSet(); function createMapping() { return {}; }')
            .replace(SETTER, SETTER + prepare),
        };
      });
    },
  };
}
