// npm runs this before packing, and in its temporary clone when it installs from a git URL.
import { lstatSync, mkdirSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

await import('./ensure-tools.mjs');
await import('./build.mjs');

// For a global install from git, npm links that clone into the prefix and later deletes it, leaving a dead link
// where the package should be unpacked. An empty folder in its place lets the unpacking work.
const root = realpathSync(fileURLToPath(new URL('..', import.meta.url)));
const prefix = process.env.npm_config_global_prefix ?? process.env.npm_config_prefix;
if (prefix && /[\\/]git-clone[^\\/]*$/.test(root)) {
  const link = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'orgloop');
  if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(link) === root) {
    rmSync(link);
    mkdirSync(link);
  }
}
