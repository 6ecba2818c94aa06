// Reads `.env` as a shell that sources it would, but runs nothing. What a shell would silently mangle is a mistake.
import type { Lookup } from '../graph/variables';

export interface Assignment {
  name: string;
  /** After a mistake, the text as it is written. */
  value: string;
  line: number;
  /** Where the written value starts and ends in the text. */
  start: number;
  end: number;
  /** Why the value was surely not meant as it stands. */
  mistake?: Mistake;
}

export interface Mistake {
  /** It follows "the value of NAME", and quotes no part of that value. */
  what: string;
  help: string;
}

export const SAVE_AS_UTF8 = 'Save it with the encoding UTF-8.';
const USE_SINGLE_QUOTES = 'If that is meant as text, put the value in single quotes.';

const NAME_AND_SIGN = /[^\S\r\n]*(?:export[^\S\r\n]+)?([\w.-]+)(?:[^\S\r\n]*=|:[ \t])/y;
const QUOTED = String.raw`'[^']*'|\$'(?:\\[^]|[^'\\])*'|"(?:\\[^]|[^"\\])*"`;
const PIECES = new RegExp(String.raw`${QUOTED}|(?:\\\r\n|\\[^]|(?!\$')[^\s'"\\])+`, 'gy');
const END_OF_VALUE = /[^\S\r\n]+#|[^\S\r\n]*(?:[\r\n]|$)/y;
const REST_OF_LINE = /[^\r\n]*(?:\r\n?|\n|$)/y;
const EXPANSION = String.raw`\$\$|\$([A-Za-z_]\w*)|\$\{([A-Za-z_]\w*)(?:(:?-)((?:\$\{\w+\}|[^{}])*))?\}|\$[({]|\x60`;
const IN_DOUBLE_QUOTES = new RegExp(String.raw`\\[\\"$\x60\n]|${EXPANSION}`, 'g');
// A backslash before a letter stays, as in a Windows path, though a shell would drop it.
const UNQUOTED = new RegExp(String.raw`\\\W|${EXPANSION}`, 'g');
const C_ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\\': '\\', "'": "'", '"': '"' };

/** Lines that assign nothing are passed over. `${NAME}` is looked up in `outer` first, and then in the lines above. */
export function readAssignments(text: string, outer: Lookup = () => undefined): Assignment[] {
  const assignments: Assignment[] = [];
  const latest = new Map<string, Assignment>();
  const lookup: Lookup = (name) => outer(name) ?? (latest.get(name)?.mistake ? undefined : latest.get(name)?.value);
  for (let at = 0, line = 1; at < text.length; ) {
    const [head = '', name] = matchAt(NAME_AND_SIGN, text, at) ?? [];
    let end = at;
    if (name !== undefined) {
      const assignment = { name, line, ...readValue(text, at + head.length, lookup) };
      assignments.push(assignment);
      latest.set(name, assignment);
      end = assignment.end;
    }
    end += matchAt(REST_OF_LINE, text, end)?.[0].length ?? 0;
    line += text.slice(at, end).match(/\r\n?|\n/g)?.length ?? 0;
    at = end;
  }
  return assignments;
}

function readValue(text: string, afterSign: number, lookup: Lookup): Omit<Assignment, 'name' | 'line'> {
  const restOfLine = matchAt(/[^\r\n]*/y, text, afterSign)?.[0] ?? '';
  const withoutComment = restOfLine.replace(/\s#.*/s, '');
  const plain = withoutComment.trim();
  const start = plain === '' ? afterSign : afterSign + withoutComment.indexOf(plain);
  const pieces = plain === '' ? [] : shellWordAt(text, start);
  // Text with spaces or a lone quote is no value to a shell, and JSON would lose its quotes, so these stay whole.
  const isPlain = !pieces || /^[[{]/.test(plain);
  const end = isPlain ? afterSign + withoutComment.search(/(?<![ \t])[ \t]*$/) : start + pieces.join('').length;
  const written = text.slice(start, end).trim();

  let mistake = mistakeIn(written, isPlain ? undefined : pieces);
  const report = (found: Mistake): void => {
    mistake ??= found;
  };
  const value = isPlain
    ? expand(plain, new RegExp(EXPANSION, 'g'), lookup, report)
    : pieces.map((piece) => valueOfPiece(piece.replace(/\r\n?/g, '\n'), lookup, report)).join('');
  const home = written.startsWith('~/') ? lookup('HOME') : undefined;
  if (mistake) return { value: written.replace(/^(["'`])(.*)\1$/s, '$2'), start, end, mistake };
  return { value: home === undefined ? value : home + value.slice(1), start, end };
}

/** The quoted and unquoted pieces of the word at `start`, if nothing but a comment follows it. */
function shellWordAt(text: string, start: number): string[] | undefined {
  PIECES.lastIndex = start;
  const pieces = [...text.matchAll(PIECES)].map(([piece]) => piece);
  // A quote that is not closed must not pair up with one that opens a value further down.
  const spansLines = (piece: string): boolean => /^\$?["']/.test(piece) && /[\r\n]/.test(piece);
  const isRunaway = pieces.some(
    (piece, index) =>
      spansLines(piece) && (!/^\$?["']/.test(pieces[0] as string) || /^[^\\]/.test(pieces[index + 1] ?? '')),
  );
  return !isRunaway && matchAt(END_OF_VALUE, text, start + pieces.join('').length) ? pieces : undefined;
}

function valueOfPiece(piece: string, lookup: Lookup, report: (mistake: Mistake) => void): string {
  if (piece.startsWith("'")) return piece.slice(1, -1);
  if (piece.startsWith('"')) return expand(piece.slice(1, -1), IN_DOUBLE_QUOTES, lookup, report);
  if (!piece.startsWith("$'")) return expand(piece, UNQUOTED, lookup, report);
  return piece.slice(2, -1).replace(/\\(.)/g, (all, letter: string) => C_ESCAPES[letter] ?? all);
}

function expand(text: string, special: RegExp, lookup: Lookup, report: (mistake: Mistake) => void): string {
  return text.replace(special, (all, bare?: string, braced?: string, operator?: string, fallback = '') => {
    if (all.startsWith('\\')) return all === '\\\n' ? '' : all.slice(1);
    if (all === '$$') return all;
    const name = bare ?? braced;
    const value = name === undefined ? undefined : lookup(name);
    if (operator && (value === undefined || (operator === ':-' && value === '')))
      return expand(fallback, special, lookup, report);
    if (value === undefined) report(unexpandable(all, braced));
    return value ?? all;
  });
}

/** What follows a bare `$` may be the rest of a password, so only a name in braces is shown. */
function unexpandable(written: string, name: string | undefined): Mistake {
  if (written === '$(' || written === '`') {
    const help = `Give the command under "variables" in orgloop.yaml. ${USE_SINGLE_QUOTES}`;
    return { what: 'holds a command, and none is run from this file', help };
  }
  if (written === '${')
    return { what: 'holds a "${" that is not ${NAME} or ${NAME:-default}', help: USE_SINGLE_QUOTES };
  return { what: `refers to ${name ?? 'a variable'} with "$", which is not set above it`, help: USE_SINGLE_QUOTES };
}

/** `pieces` is absent where the value is taken as plain text. */
function mistakeIn(written: string, pieces: string[] | undefined): Mistake | undefined {
  if (written.includes('\ufffd')) return { what: 'is not UTF-8 text', help: SAVE_AS_UTF8 };
  if (/^[“”‘’„]/.test(written)) return { what: 'is in curly quotes', help: `Use straight ones: " or '.` };
  if (!pieces && /^\$?["']/.test(written)) {
    const help = 'Close it at the end of the value, or put the whole value in the other kind of quotes.';
    return { what: 'has a quote that is not closed', help };
  }
  if (/^"-----BEGIN [^\n]*\\n/.test(written)) {
    const help = "Break the lines inside the quotes, or write the value as $'…\\n…'.";
    return { what: 'is a key with \\n in double quotes, which is no line break there', help };
  }
  const unquoted = pieces?.filter((piece) => !/^\$?["']/.test(piece)).join('') ?? written;
  if (!/[\u00a0\u2000-\u200b\u202f\u2060\ufeff]/.test(unquoted)) return undefined;
  return { what: 'holds a no-break or invisible space', help: 'Type it again, or put it in quotes if that is meant.' };
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}
