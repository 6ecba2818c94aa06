import { stripVTControlCharacters } from 'node:util';
import { widthOf } from './table';

/** A line of a code frame, whose marks must stay under the code. */
const FRAME = /^ +\d* \| /;
/** What a line may begin with, and repeats or hangs under when it is folded: an indent, a gutter or a mark. */
const LEAD = /^ *(│ )?([-+~>?!✓✗●○] )?/;
const LEAST_COLUMN = 36;

/**
 * Folds the lines that are wider than the terminal. What runs over hangs under its own column, or its indent.
 * With `keepWords` a long path or URL stays whole, so that it can be copied.
 */
export function wrap(text: string, width: number, { keepWords = false } = {}): string {
  return text
    .split('\n')
    .map((line) => (line.length <= width / 2 || widthOf(line) <= width ? line : fold(line, width, keepWords)))
    .join('\n');
}

function fold(line: string, width: number, keepWords: boolean): string {
  const plain = stripVTControlCharacters(line);
  if (FRAME.test(plain)) return line;
  const [lead = '', gutter] = LEAD.exec(plain) ?? [];
  const column = gutter ? 0 : (/^.*\S {2,}/.exec(plain)?.[0].length ?? 0);
  const [head, rest] = splitAt(line, Math.max(lead.length, column));
  const headWidth = widthOf(head);
  // A last column that starts too far right reads better on lines of its own.
  const isCramped = column > lead.length && width - headWidth < Math.min(LEAST_COLUMN, width / 2);
  const indent = ' '.repeat(isCramped ? lead.length + 2 : headWidth);
  const hang = gutter ? `${plain.slice(0, plain.indexOf('│') + 1).padEnd(headWidth)}` : indent;
  const { default: wrapAnsi }: typeof import('wrap-ansi') = require('wrap-ansi');
  const folded = wrapAnsi(rest, Math.max(10, width - indent.length), { hard: !keepWords }).replaceAll(
    '\n',
    `\n${hang}`,
  );
  return isCramped ? `${wrap(head.trimEnd(), width, { keepWords })}\n${indent}${folded}` : head + folded;
}

/** Splits coloured text after `length` characters that show. */
function splitAt(line: string, length: number): [string, string] {
  const { 0: head = '' } = new RegExp(`^(?:(?:\\u001b\\[[\\d;]*m)*[^]){${length}}`).exec(line) ?? [];
  return [head, line.slice(head.length)];
}
