// Installs the build tools when they are missing, so that a fresh clone needs no `npm install` first.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

if (!existsSync(`${root}node_modules/esbuild`)) {
  // The flags undo what npm hands down to `prepare` during a global install from git.
  const flags = ['--global=false', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', `--prefix=${root}`];
  execFileSync('npm', ['ci', ...flags], { cwd: root, stdio: ['ignore', 2, 2], shell: process.platform === 'win32' });
}
