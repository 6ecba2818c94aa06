import { join } from 'node:path';
import { InvalidProject } from '../../base/diagnostic';
import { readTextIfPresent } from '../../base/files';
import { LIMITS } from '../../base/limits';
import { type Compilation, compileProject } from '../../compiler/compile';
import { diskFiles } from '../../compiler/files/disk';
import type { ProjectFiles } from '../../compiler/files/files';
import type { CacheStore } from '../../compiler/route-cache';
import { emptyGraph } from '../../graph/graph';
import type { Host } from '../host';
import { cacheIn } from './compile-cache';
import { findProject, MANIFEST_NAMES, type Place } from './place';

export type { Compilation };

export interface LocalCompilation extends Compilation {
  place: Required<Place>;
  /** The path from the project to the root of its git repository; `.` if it is that root or in none. */
  repository: string;
}

export interface RefCompilation extends Compilation {
  /** Module packages that the ref has at another version. They were read as they are installed now. */
  upgraded: { name: string; pins: [atRef: string, now: string] }[];
}

/** The project on disk with whatever is wrong in it, for commands that report that themselves. */
export async function examineHere(host: Host): Promise<LocalCompilation> {
  const place = findProject(host);
  const files = diskFiles(place.dir, place.state.dir);
  return {
    ...(await compile(host, files, place.manifest, cacheIn(place.state, host.version))),
    place,
    repository: files.boundary,
  };
}

/** The project on disk. Throws `InvalidProject` if it has errors. */
export async function compileHere(host: Host): Promise<LocalCompilation> {
  const compilation = await examineHere(host);
  if (errorsIn(compilation) > 0) throw new InvalidProject(compilation.diagnostics);
  return compilation;
}

/**
 * The project as it is at a git ref; empty if it is not there yet. Errors are returned, not thrown, since a change
 * that repairs a broken branch needs a plan too.
 */
export async function compileRef(host: Host, ref: string): Promise<RefCompilation> {
  const place = findProject(host);
  const { gitFiles } = await import('../../compiler/files/git');
  const files = gitFiles(place.dir, ref);
  const names = MANIFEST_NAMES.includes(place.manifest) ? [place.manifest, ...MANIFEST_NAMES] : [place.manifest];
  const manifest = names.find((name) => files.stat(name));
  if (manifest !== undefined) {
    const compilation = await compile(host, files, manifest);
    const { pinOf } = await import('../../compiler/files/pins');
    const upgraded: RefCompilation['upgraded'] = [];
    for (const name of files.borrowed) {
      const atRef = pinOf(files, name);
      const now = pinOf(diskFiles(place.dir), name);
      if (atRef !== now) upgraded.push({ name, pins: [atRef, now] });
    }
    return { ...compilation, upgraded };
  }
  const nowhere = (): undefined => undefined;
  return {
    graph: emptyGraph(),
    diagnostics: [],
    literals: {},
    moved: [],
    accept: [],
    files: [],
    fileOf: nowhere,
    locate: nowhere,
    upgraded: [],
  };
}

export function errorsIn({ diagnostics }: Pick<Compilation, 'diagnostics'>): number {
  return diagnostics.filter(({ severity }) => severity === 'error').length;
}

/** The user's own defaults apply to both sides of a comparison, so they never show as a change between commits. */
function compile(
  { env, plugins }: Host,
  files: ProjectFiles,
  manifest: string,
  cache?: CacheStore,
): Promise<Compilation> {
  const home = env.HOME ?? env.USERPROFILE;
  const text = home ? readTextIfPresent(join(home, '.orgloop', 'config.yaml'), LIMITS.yamlFileBytes) : undefined;
  const userConfig = text === undefined ? undefined : { path: '~/.orgloop/config.yaml', text };
  return compileProject({ files, manifest, plugins, userConfig, cache });
}
