import { join } from 'node:path';
import { InvalidProject } from '../../base/diagnostic';
import { readTextIfPresent } from '../../base/files';
import { LIMITS } from '../../base/limits';
import { type Compilation, compileProject } from '../../compiler/compile';
import { diskFiles } from '../../compiler/files/disk';
import type { ProjectFiles } from '../../compiler/files/files';
import type { CacheStore } from '../../compiler/route-cache';
import type { Host } from '../host';
import { cacheIn } from './compile-cache';
import { findProject, type Place } from './place';

export type { Compilation };

export interface LocalCompilation extends Compilation {
  place: Required<Place>;
  /** The path from the project to the root of its git repository; `.` if it is that root or in none. */
  repository: string;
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

/** As `compileHere`, for a project that is to be planned or applied, which must also keep to its policies. */
export async function compileToApply(host: Host): Promise<LocalCompilation> {
  const compilation = await withPoliciesChecked(host, await compileHere(host));
  if (errorsIn(compilation) > 0) throw new InvalidProject(compilation.diagnostics);
  return compilation;
}

export async function withPoliciesChecked(host: Host, compilation: LocalCompilation): Promise<LocalCompilation> {
  if (!compilation.graph.settings.policies || errorsIn(compilation) > 0) return compilation;
  const { policyDiagnostics } = await import('./policies');
  return { ...compilation, diagnostics: [...(await policyDiagnostics(host, compilation)), ...compilation.diagnostics] };
}

export function errorsIn({ diagnostics }: Pick<Compilation, 'diagnostics'>): number {
  return diagnostics.filter(({ severity }) => severity === 'error').length;
}

/** The user's own defaults apply to both sides of a comparison, so they never show as a change between commits. */
export function compile(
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
