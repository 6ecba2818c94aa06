import { obtain } from '../../base/collections';
import { readPath } from '../../base/dot-path';
import type { Steps } from '../../sdk/config/shape';
import { mayBeMisread, misreadings, type YamlFault } from './faults';
import { type Span, Tree } from './tree';
import { readLayout } from './values';

/** A whole syntax tree takes about a hundred times a file's size in memory. Past this many characters, none is built. */
export const LARGEST_TREE = 256 * 1024;

/** Finds places in a large file: js-yaml tells where each map and list lies, and only the one wanted gets a tree. */
export class Outline {
  readonly text: string;
  readonly #documents: unknown[];
  readonly #shallowLines: number[];
  readonly #trees = new Map<Span, Tree>();
  readonly #spans = new Map<unknown, Span>();

  constructor(text: string) {
    this.text = text;
    const starts: number[] = [];
    const { documents, shallowLines } = readLayout(text, (event, { position, result }) => {
      if (event === 'open') return void starts.push(position);
      const start = starts.pop() ?? 0;
      // An alias closes with the same value as its anchor did.
      if (typeof result === 'object' && result && !this.#spans.has(result)) this.#spans.set(result, [start, position]);
    });
    this.#documents = documents;
    this.#shallowLines = shallowLines;
  }

  find(document: number, path: Steps, onKey: boolean): Span {
    let start = 0;
    for (let depth = 0; depth <= path.length; depth++) {
      const span = this.#spans.get(readPath(this.#documents[document], path.slice(0, depth).map(String)));
      if (depth === path.length && (onKey || !span) && typeof path.at(-1) === 'string') return this.#key(start, path);
      if (!span) break;
      start = span[0];
      if (span[1] - start > LARGEST_TREE) continue;
      const { tree, shift } = this.#excerpt(span);
      const [from, to] = tree.find(0, path.slice(depth), onKey);
      return [from + shift, to + shift];
    }
    return [start, start];
  }

  misreadings(): YamlFault[] {
    const within = (value: unknown): YamlFault[] => {
      const span = this.#spans.get(value);
      if (!span || !mayBeMisread(this.text.slice(...span))) return [];
      if (span[1] - span[0] > LARGEST_TREE) return Object.values(value as object).flatMap(within);
      const { tree, shift } = this.#excerpt(span);
      return misreadings(tree).map((fault) => ({ ...fault, span: [fault.span[0] + shift, fault.span[1] + shift] }));
    };
    return this.#documents.flatMap(within);
  }

  /** A key of a map that is too large for a tree is looked for as text, at the start of a line if it is top-level. */
  #key(from: number, path: Steps): Span {
    const lead = path.length === 1 ? '\n' : '';
    const at = `${lead}${this.text}`.indexOf(`${lead}${path.at(-1)}:`, from);
    return at === -1 ? [from, from] : [at, at + String(path.at(-1)).length];
  }

  /** What stands before it on its first line becomes spaces, so that a block keeps its indentation. */
  #excerpt(span: Span): { tree: Tree; shift: number } {
    const [start, end] = span;
    const column = start === 0 ? 0 : Math.min(start - this.text.lastIndexOf('\n', start - 1) - 1, 1000);
    const shift = start - column;
    const tree = obtain(this.#trees, span, () => {
      const shallowLines = this.#shallowLines.filter((at) => at > start && at < end).map((at) => at - shift);
      return new Tree(' '.repeat(column) + this.text.slice(start, end), shallowLines);
    });
    return { tree, shift };
  }
}
