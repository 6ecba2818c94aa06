import type { SourceRange } from '../../base/diagnostic';
import { closestName } from '../../base/suggest';
import { looksSecret } from '../../graph/credentials';
import { mapUrlSecrets } from '../../sdk/config/secrets';
import type { Span, Tree } from './tree';

const LINES_BEFORE = 2;
const LINES_AFTER = 1;
const WIDTH = 200;
// Also matches in comments, in a file that does not parse, and where a line's first colon was forgotten.
const KEY_AND_VALUE = /(?<![\w.{-])([\w.-]+)(["']?\s*[:=]\s*|(?<=^[\s-]*\w[\w.-]*) +)(?=(\S.*))/g;
const NO_SECRET = /^(?:[|>][-+]?|true|false|null)$/;
/** Any YAML or JSON file can be listed, a file of credentials too. One that has none of these keys is not shown. */
const OUR_KEYS =
  /\b(?:sources|actors?|routes|transforms|loggers|connectors?|modules|moved|inputs|defaults|tests|expect|when|then)\W{0,2}:/;
/** How far up to look for the key of a value that spans lines. */
const LONGEST_VALUE = 200;

/** Cuts code frames out of one file, with its secrets masked and every column where it was. */
export class Frames {
  readonly #file: string;
  readonly #lines: string[];
  readonly #starts: number[] = [];
  readonly #secrets: string[];
  readonly #blind: boolean;
  readonly #isOurs: boolean;

  /** A file with no syntax tree comes as text. Where its secrets begin and end is unknown, so more is masked. */
  constructor(file: string, content: Tree | string, secrets: ReadonlySet<string>) {
    this.#file = file;
    this.#secrets = [...secrets].filter((secret) => secret.length >= 4);
    this.#blind = typeof content === 'string';
    this.#isOurs =
      /(?:orgloop|module)\.ya?ml$/i.test(file) || OUR_KEYS.test(typeof content === 'string' ? content : content.text);
    this.#lines = (typeof content === 'string' ? content : maskScalars(content, secrets)).split('\n');
    let offset = 0;
    for (const line of this.#lines) {
      this.#starts.push(offset);
      offset += line.length + 1;
    }
  }

  cut([start, end]: Span): SourceRange {
    const index = this.#lineAt(start);
    const column = start - (this.#starts[index] ?? 0);
    const length = Math.max(1, Math.min(end - start, (this.#lines[index] ?? '').trimEnd().length - column));
    const first = Math.max(0, index - LINES_BEFORE);
    const frame = (this.#isOurs ? this.#lines : [])
      .slice(first, index + LINES_AFTER + 1)
      .map((text, shift) => ({
        line: first + shift + 1,
        text: this.#maskLine(text.slice(0, WIDTH * 10), first + shift).slice(0, WIDTH),
      }))
      .filter(({ line, text }) => line <= index + 1 || text.trim() !== '');
    return { file: this.#file, line: index + 1, column: column + 1, length, frame };
  }

  #lineAt(offset: number): number {
    let low = 0;
    let high = this.#starts.length - 1;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.#starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Whether a line carries on the value of a secret's key further up. */
  #continuesSecret(text: string, index: number): boolean {
    const indent = text.search(/\S/);
    const above = this.#lines.slice(Math.max(0, index - LONGEST_VALUE), index);
    const parent = above.findLast((line) => /\S/.test(line) && line.search(/[^\s-]/) < indent);
    return hidesValue(/([\w.-]+)["']?:(?:\s|$)/.exec(parent?.slice(0, WIDTH) ?? '')?.[1] ?? '');
  }

  #maskLine(text: string, index: number): string {
    if (this.#blind && this.#continuesSecret(text, index)) return text.replace(/\S/g, '*');
    let line = mapUrlSecrets(text, mask);
    for (const secret of this.#blind ? this.#secrets : []) line = line.replaceAll(secret, '*'.repeat(secret.length));
    if (this.#blind) line = line.replace(/(?<=:\/\/[^\s/]+\/)[^\s"']+/g, mask);
    for (const { 1: key = '', 2: colon = '', 3: value = '', index: at } of line.matchAll(KEY_AND_VALUE)) {
      if (!hidesValue(key) || NO_SECRET.test(value)) continue;
      // In a line that parsed, what follows the value is no part of it.
      if (!this.#blind && /^(?:["']?[*$]|[[{])/.test(value)) continue;
      return line.slice(0, at + key.length + colon.length) + mask(value);
    }
    return line;
  }
}

/** Frames are shown for mistakes, so the key may be misspelt. */
function hidesValue(key: string): boolean {
  return (
    looksSecret(key) || (key.length > 3 && closestName(key, ['token', 'secret', 'password', 'api_key']) !== undefined)
  );
}

/** Stars for all but the spaces at the start of a line, outer quotes, and the names of variables. */
function mask(text: string): string {
  return text.replace(/^["']|["']$|\}(?=["']?$)|\n *|\$\{[\w.-]+(?:\}|:-)|([^\n])/g, (all, hidden) =>
    hidden ? '*' : all,
  );
}

function maskScalars(tree: Tree, secrets: ReadonlySet<string>): string {
  const long = [...secrets].filter((secret) => secret.length >= 6);
  let masked = '';
  tree.scalars(({ value }, [start, end], key) => {
    if (start < masked.length || value === null || typeof value === 'boolean') return;
    const text = String(value);
    const source = tree.text.slice(start, end);
    let shown = source;
    if (secrets.has(text) || (key !== undefined && hidesValue(key))) shown = mask(source);
    else {
      for (const secret of long.filter((each) => text.includes(each))) {
        shown = shown.includes(secret) ? shown.replaceAll(secret, '*'.repeat(secret.length)) : mask(source);
      }
    }
    if (shown !== source) masked += tree.text.slice(masked.length, start) + shown;
  });
  return masked + tree.text.slice(masked.length);
}
