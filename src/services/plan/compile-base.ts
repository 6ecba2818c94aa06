// Compiles what `--base` names: a git ref, or a folder that holds another copy of the project.
import { statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { distinct } from '../../base/collections';
import { UserError } from '../../base/errors';
import { isRepository, repositoryOf } from '../../base/repository';
import { diskFiles } from '../../compiler/files/disk';
import { findPackage, type ProjectFiles, pathFrom } from '../../compiler/files/files';
import { gitFiles, isCommit } from '../../compiler/files/git';
import { pinOf } from '../../compiler/files/pins';
import { emptyGraph } from '../../graph/graph';
import type { Baseline } from '../../plan/plan';
import type { Host } from '../host';
import { type Compilation, compile } from '../project/compile';
import { findProject, MANIFEST_NAMES, type Place } from '../project/place';
import { type ChangedPlugin, changedPlugins } from './plugin-code';

export interface Base extends Pick<Compilation, 'graph' | 'diagnostics' | 'environments'> {
  baseline: Baseline;
  /** Module packages that the base has at another version, but that could be read only as they are installed now. */
  upgraded: { name: string; pins: [atBase: string, now: string] }[];
  changedPlugins: ChangedPlugin[];
}

/**
 * The graph is empty if the project is not there yet. Errors are returned, not thrown, since a change that repairs a
 * broken branch needs a plan too.
 */
export async function compileBase(host: Host, base: string): Promise<Base> {
  const place = findProject(host);
  if (namesFolder(host, place, base)) return compileFolder(host, place, base);
  const files = gitFiles(place.dir, base);
  const { graph, diagnostics, environments } = await compileIfPresent(host, place, files);
  return {
    baseline: { kind: 'ref', ref: base },
    graph,
    diagnostics,
    environments,
    upgraded: upgradedOf(files.borrowed, files, place),
    changedPlugins: changedPlugins(graph, host.plugins, files, diskFiles(place.dir)),
  };
}

/** A ref wins over a folder of its name, or a change could add the folder `origin/main` and be compared with itself. */
function namesFolder(host: Host, place: Place, base: string): boolean {
  if (isAbsolute(base) || /^\.\.?(?:[\\/]|$)/.test(base)) return true;
  return isFolder(resolve(host.cwd, base)) && !isCommit(place.dir, base);
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** The folder is the project's own, or the root of a copy of its repository. */
async function compileFolder(host: Host, place: Required<Place>, path: string): Promise<Base> {
  const root = resolve(host.cwd, path);
  const help = 'Give --base a git ref, or a folder with another copy of the project or of its repository.';
  if (!isFolder(root)) throw new UserError('no-base', `${path} is not a folder`, help);
  const inRepository = join(root, pathFrom(repositoryOf(place.dir) ?? place.dir, place.dir));
  const dir = [inRepository, root].find((each) => isFolder(each) && manifestIn(diskFiles(each), place));
  const baseline: Baseline = { kind: 'folder', path };
  if (dir === undefined) {
    if (isRepository(root))
      return { baseline, graph: emptyGraph(), diagnostics: [], environments: [], upgraded: [], changedPlugins: [] };
    throw new UserError('no-base', `There is no ${place.manifest} in ${path}`, help);
  }
  const files = diskFiles(dir);
  const { graph, diagnostics, environments, files: read } = await compileIfPresent(host, place, files);
  // A copy inside the project that has no packages installed finds the project's own, in a folder above it.
  const packages = read.flatMap((file) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? []);
  const borrowed = distinct(packages).filter((name) => folderOf(name, files) === folderOf(name, diskFiles(place.dir)));
  return {
    baseline,
    graph,
    diagnostics,
    environments,
    upgraded: upgradedOf(borrowed, files, place),
    changedPlugins: changedPlugins(graph, host.plugins, files, diskFiles(place.dir)),
  };
}

function folderOf(packageName: string, files: ProjectFiles): string | undefined {
  const found = findPackage(files, '.', packageName);
  return found && resolve(files.dir, found.real);
}

function manifestIn(files: ProjectFiles, { manifest }: Required<Place>): string | undefined {
  const names = MANIFEST_NAMES.includes(manifest) ? [manifest, ...MANIFEST_NAMES] : [manifest];
  return names.find((name) => files.stat(name));
}

async function compileIfPresent(
  host: Host,
  place: Required<Place>,
  files: ProjectFiles,
): Promise<Pick<Compilation, 'graph' | 'diagnostics' | 'environments' | 'files'>> {
  const manifest = manifestIn(files, place);
  const nothing = { graph: emptyGraph(), diagnostics: [], environments: [], files: [] };
  if (manifest === undefined) return nothing;
  const compilation = await compile(host, files, manifest);
  const { environments, graph } = compilation;
  // An environment that the change adds starts from nothing, unless the project had none before.
  return environments.length === 0 || graph.settings.environment === host.environment
    ? compilation
    : { ...nothing, environments };
}

function upgradedOf(packages: Iterable<string>, files: ProjectFiles, place: Place): Base['upgraded'] {
  return [...packages].flatMap((name): Base['upgraded'] => {
    const atBase = pinOf(files, name);
    const now = pinOf(diskFiles(place.dir), name);
    return atBase === now ? [] : [{ name, pins: [atBase, now] }];
  });
}
