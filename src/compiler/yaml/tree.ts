import type * as Yaml from 'yaml';
import type { Steps } from '../../sdk/config/shape';
import { readLayout } from './values';

/** Characters of a file, by offset. */
export type Span = [start: number, end: number];

/** Bounds what indenting a file's shallow lines can add to it. */
const DEEPEST_INDENT = 100;

/** Loaded on first use: a project with nothing to report never needs it. */
export function yamlLibrary(): typeof Yaml {
  return require('yaml');
}

/** A file's syntax tree, which knows where everything is. */
export class Tree {
  readonly text: string;
  readonly documents: Yaml.Document.Parsed[];
  readonly #pairs = new Map<Yaml.YAMLMap, Map<string, Yaml.Pair>>();

  /** An excerpt of a file comes with its `shallowLines`, since it may not parse by itself. */
  constructor(text: string, shallowLines?: number[]) {
    this.text = text;
    const documents = parse(text);
    const isSound = documents.every(({ errors }) => errors.length === 0);
    this.documents = isSound ? documents : parseIndented(text, shallowLines ?? shallowLinesIn(text));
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
          visitor(scalar, [start, end], role === 'value' && isPair(parent) ? nameOf(parent.key) : undefined);
        },
      });
    }
  }

  #pairOf(document: Yaml.Document, map: Yaml.YAMLMap, key: string): Yaml.Pair | undefined {
    const { isAlias, isMap, isSeq } = yamlLibrary();
    const pairs = this.#pairs.get(map) ?? new Map(map.items.map((pair) => [nameOf(pair.key), pair]));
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

/** A key as the values have it: `1.10` keeps its spelling. */
export function nameOf(key: unknown): string {
  return yamlLibrary().isScalar(key) && key.value !== null ? (key.source ?? String(key)) : String(key);
}

function parse(text: string): Yaml.Document.Parsed[] {
  return [...yamlLibrary().parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false })];
}

function shallowLinesIn(text: string): number[] {
  try {
    return readLayout(text).shallowLines;
  } catch {
    // The file's own mistake is reported by whoever reads its values.
    return [];
  }
}

/**
 * `yaml` loses the rest of a file after a line that is indented too little, such as the `]` of a long list. So it is
 * given a copy with those lines indented, and the places that it finds are moved back to where they are in `text`.
 */
function parseIndented(text: string, lines: number[]): Yaml.Document.Parsed[] {
  const { visit } = yamlLibrary();
  const deepest = text.split('\n').reduce((most, line) => Math.max(most, line.search(/[^\s?:-]/)), 0);
  const width = Math.min(deepest, DEEPEST_INDENT) + 1;
  const pieces = [0, ...lines].map((start, index) => text.slice(start, lines[index]));
  const documents = parse(pieces.join(' '.repeat(width)));
  const original = (offset: number): number => {
    let low = 0;
    for (let high = lines.length; low < high; ) {
      const middle = (low + high) >> 1;
      if ((lines[middle] as number) + middle * width < offset) low = middle + 1;
      else high = middle;
    }
    return Math.max(offset - low * width, lines[low - 1] ?? 0);
  };
  for (const document of documents) {
    visit(document, {
      Node(_role, node) {
        node.range &&= node.range.map(original) as Yaml.Range;
      },
    });
  }
  return documents;
}
