// Has oclif describe the built commands, so that at run time it can dispatch and print help without loading them all.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Plugin } from '@oclif/core/config';
import { settings } from '@oclif/core/settings';
import { root } from './schemas.mjs';

export async function writeOclifManifest(dist) {
  const read = (file) => JSON.parse(readFileSync(join(root, file), 'utf8'));
  const { name, version } = read('package.json');
  settings.enableAutoTranspile = false;
  const plugin = new Plugin({
    root: dist,
    isRoot: true,
    pjson: { name, version, oclif: read('src/cli/oclif.json') },
    ignoreManifest: true,
    errorOnManifestCreate: true,
  });
  await plugin.load();
  writeFileSync(join(dist, 'oclif.manifest.json'), JSON.stringify(plugin.manifest));
}
