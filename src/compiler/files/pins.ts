// What a project's files say of the version of a package, so that two commits can be compared without installing either.
import { posix } from 'node:path';
import { readPath } from '../../base/dot-path';
import { isObject } from '../../base/json';
import { parseLargeJson } from '../../base/large-json';
import { decodeText } from '../../base/text';
import type { ProjectFiles } from './files';

const DEPENDENCY_LISTS = ['dependencies', 'devDependencies', 'optionalDependencies'];

/** By file name: how to find what it says of a package. */
const READERS: Record<string, (text: string, name: string) => unknown[]> = {
  'package.json': (text, name) => DEPENDENCY_LISTS.flatMap((list) => readPath(parsed(text), [list, name]) ?? []),
  'package-lock.json': lockedByNpm,
  'npm-shrinkwrap.json': lockedByNpm,
  'pnpm-lock.yaml': linesAbout,
  'yarn.lock': linesAbout,
  'bun.lock': (text, name) => text.split('\n').filter((line) => line.includes(`"${name}@`)),
};

/** Equal for two sets of files that would install the same version. A workspace keeps its lockfile above the project. */
export function pinOf(files: ProjectFiles, name: string): string {
  const levels = files.boundary === '.' ? 0 : files.boundary.split('/').length;
  const folders = Array.from({ length: levels + 1 }, (_, level) => '../'.repeat(level));
  const said = folders.flatMap((folder) =>
    Object.entries(READERS).flatMap(([fileName, read]) => {
      const file = files.stat(posix.join(folder, fileName));
      return file && !file.folder ? read(decodeText(files.read(file)).replaceAll('\r', ''), name) : [];
    }),
  );
  return JSON.stringify(said);
}

function lockedByNpm(text: string, name: string): unknown[] {
  const packages = readPath(parsed(text), ['packages']);
  return Object.entries(isObject(packages) ? packages : {})
    .filter(([path]) => path.endsWith(`node_modules/${name}`))
    .map(([, entry]) => ['version', 'resolved', 'integrity'].map((key) => readPath(entry, [key])));
}

/** Its heading, and the line below that, which has its version or its checksum. */
function linesAbout(text: string, name: string): string[] {
  const lines = text.split('\n');
  return lines.flatMap((line, at) =>
    line.replace(/^[\s'"/]+/, '').startsWith(`${name}@`) ? lines.slice(at, at + 2) : [],
  );
}

/** A broken file, as after a bad merge, pins nothing. */
function parsed(text: string): unknown {
  try {
    return parseLargeJson(text, 'A lockfile');
  } catch {
    return undefined;
  }
}
