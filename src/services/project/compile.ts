import { join } from 'node:path';
import { InvalidProject } from '../../base/diagnostic';
import { readTextIfPresent } from '../../base/files';
import { LIMITS } from '../../base/limits';
import { type Compilation, type CompileOptions, compileProject } from '../../compiler/compile';
import { diskFiles } from '../../compiler/files/disk';
import { notingSources, type ProjectFiles, type Sources } from '../../compiler/files/files';
import type { Host } from '../host';
import { cacheIn } from './compile-cache';
import { noEnvironment, refuseUndeclared } from './environments';
import { findProject, type Place } from './place';

export type { Compilation };

export interface LocalCompilation extends Compilation {
  place: Required<Place>;
  /** The path from the project to the root of its git repository; `.` if it is that root or in none. */
  repository: string;
  sources: Sources;
}

/** The project on disk with whatever is wrong in it, for commands that report that themselves. */
export async function examineHere(host: Host): Promise<LocalCompilation> {
  const place = findProject(host);
  const sources: Sources = { files: new Set(), folders: new Set() };
  const files = notingSources(diskFiles(place.dir, place.state.root), sources);
  // A daemon that has been found says which environment is meant.
  const environment = host.stateDir === undefined ? host.environment : place.environment;
  const compilation = await compile({ ...host, environment }, files, place.manifest, {
    cache: cacheIn(place, host.version),
    version: host.version,
  });
  const declared = compilation.environments.map(({ name }) => name);
  // A manifest that could not be read declares nothing, and has an error of its own.
  const isUnread = declared.length === 0 && errorsIn(compilation) > 0;
  if (environment !== undefined && !isUnread) refuseUndeclared(environment, declared);
  if (environment === undefined && declared.length > 0 && errorsIn(compilation) === 0) throw noEnvironment(declared);
  return { ...compilation, place, repository: files.boundary, sources };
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
  { env, plugins, environment }: Host,
  files: ProjectFiles,
  manifest: string,
  options: Pick<CompileOptions, 'cache' | 'version'> = {},
): Promise<Compilation> {
  const home = env.HOME ?? env.USERPROFILE;
  const text = home ? readTextIfPresent(join(home, '.orgloop', 'config.yaml'), LIMITS.yamlFileBytes) : undefined;
  const userConfig = text === undefined ? undefined : { path: '~/.orgloop/config.yaml', text };
  return compileProject({ files, manifest, plugins, environment, userConfig, ...options });
}
