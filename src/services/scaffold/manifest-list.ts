import picomatch from 'picomatch';
import { isScalar, isSeq, type Scalar } from 'yaml';
import { Tree } from '../../compiler/yaml/tree';

/** By folder, the manifest's lists that can keep its files from loading by themselves. */
const LISTS: Record<string, string[]> = {
  connectors: ['connectors', 'sources', 'actors'],
  transforms: ['transforms'],
  loggers: ['loggers'],
};

/**
 * The manifest with `path` listed, if it lists files of that kind and none of its entries covers this one.
 * The entry is spliced into the text, so every comment, blank line and line ending stays as it was.
 */
export function withListedFile(manifest: string, path: string): string {
  const { documents } = new Tree(manifest);
  const lists = (LISTS[path.split('/')[0] ?? ''] ?? [])
    .flatMap((key) => documents.map((document) => document.get(key)))
    .filter(isSeq)
    .map(({ flow, items }) => ({ flow, paths: items.filter((item) => isScalar(item)) as Scalar<string>[] }))
    .filter(({ paths }) => paths.length > 0);
  const patterns = lists.flatMap(({ paths }) => paths.map(({ value }) => String(value)));
  const [start, end] = lists[0]?.paths.at(-1)?.range ?? [];
  if (start === undefined || end === undefined || picomatch(patterns)(path)) return manifest;

  if (lists[0]?.flow) return `${manifest.slice(0, end)}, ${path}${manifest.slice(end)}`;
  const indent = /^ */.exec(manifest.slice(manifest.lastIndexOf('\n', start) + 1))?.[0];
  const lineEnd = end + manifest.slice(end).search(/\r?\n|$/);
  const newline = manifest.includes('\r\n') ? '\r\n' : '\n';
  return `${manifest.slice(0, lineEnd)}${newline}${indent}- ${path}${manifest.slice(lineEnd)}`;
}
