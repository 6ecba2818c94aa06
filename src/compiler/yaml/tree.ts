import type * as Yaml from 'yaml';
import type { Steps } from '../../sdk/config/shape';

/** Characters of a file, by offset. */
export type Span = [start: number, end: number];

/** Loaded on first use: a project with nothing to report never needs it. */
export function yamlLibrary(): typeof Yaml {
  return require('yaml');
}

/** A file's syntax tree, which knows where everything is. */
export class Tree {
  readonly text: string;
  readonly documents: Yaml.Document.Parsed[];
  readonly #pairs = new Map<Yaml.YAMLMap, Map<string, Yaml.Pair>>();

  constructor(text: string) {
    this.text = text;
    this.documents = [...yamlLibrary().parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false })];
  }

  /** The value at `path` or, for a list or map, its key. Where the path runs out, the last part that exists. */
  find(index: number, path: Steps, onKey: boolean): Span {
    const { isAlias, isMap, isNode, isScalar, isSeq } = yamlLibrary();
    const document = this.documents[index];
    let node: unknown = document?.contents;
    let key: unknown;
    let complete = true;
    for (const step of path) {
      const parent = isAlias(node) && document ? node.resolve(document) : node;
      const pair = isMap(parent) && document ? this.#pairOf(document, parent, String(step)) : undefined;
      const item = isSeq(parent) ? parent.items[Number(step)] : undefined;
      if (pair) [key, node] = [pair.key, pair.value];
      else if (item) [key, node] = [undefined, item];
      else {
        complete = false;
        break;
      }
    }
    const hasText = isAlias(node) || (isScalar(node) && node.range?.[0] !== node.range?.[1]);
    const shown = hasText && !(onKey && complete && key) ? node : (key ?? node);
    const [start = 0, end = 0] = (isNode(shown) && shown.range) || [];
    return [start, end];
  }

  /** Calls `visitor` for each scalar, with the key that it is the value of. */
  scalars(visitor: (scalar: Yaml.Scalar, span: Span, key: string | undefined) => void): void {
    const { isPair, visit } = yamlLibrary();
    for (const document of this.documents) {
      visit(document, {
        Scalar(role, scalar, ancestors) {
          const [parent, [start = 0, end = 0]] = [ancestors.at(-1), scalar.range ?? []];
          visitor(scalar, [start, end], role === 'value' && isPair(parent) ? String(parent.key) : undefined);
        },
      });
    }
  }

  #pairOf(document: Yaml.Document, map: Yaml.YAMLMap, key: string): Yaml.Pair | undefined {
    const { isAlias, isMap, isSeq } = yamlLibrary();
    const pairs = this.#pairs.get(map) ?? new Map(map.items.map((pair) => [String(pair.key), pair]));
    this.#pairs.set(map, pairs);
    if (pairs.has(key)) return pairs.get(key);
    const merged = pairs.get('<<')?.value;
    for (const each of isSeq(merged) ? merged.items : [merged]) {
      const base = isAlias(each) ? each.resolve(document) : each;
      const pair = isMap(base) && base !== map ? this.#pairOf(document, base, key) : undefined;
      if (pair) return pair;
    }
    return undefined;
  }
}
