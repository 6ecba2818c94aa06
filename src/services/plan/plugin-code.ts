// A third party's code is no part of a graph, but `plan --base` has the files of both sides and can see it change.
import { posix } from 'node:path';
import { distinct } from '../../base/collections';
import { digest } from '../../base/digest';
import { decodeText } from '../../base/text';
import { type FileInfo, type ProjectFiles, withLineFeeds } from '../../compiler/files/files';
import { pinOf } from '../../compiler/files/pins';
import { ENDINGS, packageOf } from '../../compiler/nodes/plugin-finder';
import { allNodes, type Graph, patchGraph } from '../../graph/graph';
import type { NodeSpec, SourceSpec, TransformSpec } from '../../graph/specs';
import type { Catalog } from '../../sdk/catalog';

/** `versions` are digests of its files, or what the lockfiles say of its package. */
export interface ChangedPlugin {
  plugin: string;
  versions: [atBase: string, now: string];
}

/** Of the sources and transforms, since those decide which events reach an actor. */
export function changedPlugins(
  base: Graph,
  catalog: Catalog,
  atBase: ProjectFiles,
  now: ProjectFiles,
): ChangedPlugin[] {
  const specs = allNodes(base).filter(selectsEvents);
  const plugins = distinct(specs.flatMap(({ kind, plugin }) => (catalog.find(kind, plugin) ? [] : plugin)));
  return plugins.flatMap((plugin): ChangedPlugin[] => {
    const versions = versionsOf(plugin, atBase, now);
    return versions[0] === versions[1] ? [] : [{ plugin, versions }];
  });
}

/** For reach alone: the nodes with such a plugin get another config, so that they no longer cancel out. */
export function withPluginsChanged(graph: Graph, changed: readonly ChangedPlugin[]): Graph {
  const put = allNodes(graph)
    .filter(selectsEvents)
    .filter((spec) => changed.some(({ plugin }) => plugin === spec.plugin))
    .map((spec) => ({ ...spec, config: { ...spec.config, 'its code': 'changed' } }));
  return patchGraph(graph, { settings: graph.settings, remove: [], moves: [], put, files: {} });
}

function selectsEvents(spec: NodeSpec): spec is SourceSpec | TransformSpec {
  return spec.kind === 'source' || spec.kind === 'transform';
}

function versionsOf(plugin: string, atBase: ProjectFiles, now: ProjectFiles): ChangedPlugin['versions'] {
  if (!plugin.startsWith('.')) return [pinOf(atBase, packageOf(plugin)), pinOf(now, packageOf(plugin))];
  // Built code is rarely in git, so only files that both sides have count. A new file runs once an old one imports it.
  const paths = ENDINGS.flatMap((ending) => codeFilesAt(atBase, posix.normalize(plugin + ending))).filter(
    (path) => now.stat(path)?.folder === false,
  );
  const digestIn = (files: ProjectFiles): string =>
    digest(paths.map((path) => withLineFeeds(decodeText(files.read(files.stat(path) as FileInfo)))).join('\0'));
  return [digestIn(atBase), digestIn(now)];
}

function codeFilesAt(files: ProjectFiles, path: string): string[] {
  const file = files.stat(path);
  if (!file?.folder) return file ? [path] : [];
  return files
    .list(path)
    .filter(({ name, folder }) =>
      folder ? name !== 'node_modules' && !name.startsWith('.') : /\.[cm]?[jt]s$/.test(name),
    )
    .map(({ name }) => name)
    .sort()
    .flatMap((name) => codeFilesAt(files, posix.join(path, name)));
}
