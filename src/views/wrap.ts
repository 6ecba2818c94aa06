import { stripVTControlCharacters } from 'node:util';
import { fitFrames } from './frames';
import { widthOf } from './table';
import type { Style } from './view';

/** What a line may begin with, and hangs under when it is folded: an indent, a gutter, a mark or a label. */
const LEAD = /^ *(│ )?([-+~>?!✓✗●○→•] |before: |after: {2})?/;
/** In quotes, or else from a colon or a coloured start to the end of the line. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour begins with Escape
const COMMAND = /"(?:orgloop|git|npm|chmod) [^"]*"|(?<=: (?:\u001b\[\d+m)*|^ *\u001b\[\d+m)orgloop [a-z].*/g;
/** Stands for a space at which a line may not be folded. It is one column wide, and for private use. */
const BOND = '\uf8f0';
/** A table's last column goes on lines of its own, rather than be folded narrower than this. */
const LEAST_COLUMN = 32;

/**
 * Folds the lines that are wider than the terminal. What runs over hangs under its own column, or its indent.
 * With `keepWords` a long path, URL or command stays whole, so that it can be copied.
 */
export function wrap(text: string, width: number, { keepWords = false } = {}): string {
  const lines = fitFrames(text, width).split('\n');
  const overruns = lines.map((line) => line.length > width / 2 && widthOf(line) > width);
  if (!overruns.includes(true)) return lines.join('\n').replaceAll(BOND, ' ');
  const parts = lines.map((line) => takeApart(keepWords ? line.replace(COMMAND, bound) : line));
  const isCramped = parts.map((part, at) => overruns[at] && lacksRoom(part, width));
  // The other rows of such a table follow suit, so that it stays regular.
  for (const step of [1, -1])
    for (let at = step > 0 ? 1 : lines.length - 2; parts[at]; at += step)
      isCramped[at] ||=
        isCramped[at - step] && widthOf(parts[at]?.head ?? '') === widthOf(parts[at - step]?.head ?? '');

  const { default: wrapAnsi }: typeof import('wrap-ansi') = require('wrap-ansi');
  const fold = ({ lead, head, rest }: Parts, at: number): string => {
    if (!overruns[at] && !isCramped[at]) return head + rest;
    const hang = isCramped[at] ? ' '.repeat(lead.length + 2) : lead.replace(/[^│]/g, ' ').padEnd(widthOf(head));
    const folded = wrapAnsi(rest, Math.max(10, width - hang.length), { hard: !keepWords }).replaceAll(
      '\n',
      `\n${hang}`,
    );
    return isCramped[at] ? `${wrap(head.trimEnd(), width, { keepWords })}\n${hang}${folded}` : head + folded;
  };
  return parts.map(fold).join('\n').replaceAll(BOND, ' ');
}

/** A path, which no fold may break at a space. Only what is coloured is ever folded. */
export function unbroken(text: string, style: Style): string {
  return style.isColorSupported ? bound(text) : text;
}

function bound(text: string): string {
  return text.replaceAll(' ', BOND);
}

/** A line is its `head`, which begins with `lead`, and the `rest` that may be folded: its last column, if it has any. */
interface Parts {
  lead: string;
  head: string;
  rest: string;
}

function lacksRoom({ lead, head, rest }: Parts, width: number): boolean {
  const needed = rest
    .split(' ')
    .reduce((most, word) => Math.max(most, widthOf(word)), Math.min(LEAST_COLUMN, width / 2));
  return widthOf(head) > Math.max(lead.length + 4, width - needed);
}

function takeApart(line: string): Parts {
  const plain = stripVTControlCharacters(line);
  const [lead = '', gutter] = LEAD.exec(plain) ?? [];
  const columns = gutter ? '' : (/^.*\S {2,}(?=\S)/.exec(plain)?.[0] ?? '');
  let [at, left] = [0, Math.max(lead.length, columns.length)];
  // Colours lie between the characters that count.
  for (; left > 0; left--, at++) while (line[at] === '\u001b') at = line.indexOf('m', at) + 1 || at + 1;
  return { lead, head: line.slice(0, at), rest: line.slice(at) };
}
