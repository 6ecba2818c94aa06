// Applies patches/*.patch to libraries as they are bundled. Each file begins with its reason.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch, parsePatch } from 'diff';
import { globSync } from 'tinyglobby';
import { root } from './schemas.mjs';

/** The build fails if a patch no longer fits, or its file is no longer bundled. */
export function applyPatches() {
  const patches = new Map(
    globSync('patches/*.patch', { cwd: root, absolute: true })
      .flatMap((file) => parsePatch(readFileSync(file, 'utf8')))
      .map((patch) => [join(root, patch.oldFileName), patch]),
  );
  const unused = new Set(patches.keys());
  return {
    name: 'patches',
    setup({ onLoad, onEnd }) {
      onLoad({ filter: /node_modules/ }, ({ path }) => {
        if (!unused.delete(path)) return undefined;
        const contents = applyPatch(readFileSync(path, 'utf8'), patches.get(path));
        if (contents === false) throw new Error(`The patch to ${path} no longer fits`);
        return { contents };
      });
      onEnd(() => ({ errors: [...unused].map((path) => ({ text: `${path} has a patch, but is not bundled` })) }));
    },
  };
}
