import { stripVTControlCharacters } from 'node:util';
import { fitFrames } from './frames';
import { COLOUR, widthOf } from './table';
import type { Style } from './view';

/** What a line may begin with, and hangs under when it is folded: an indent, a gutter, a mark or a label. */
const LEAD = /^ *(│ )?([-+~>?!✓✗●○→•] |before: |after: {2})? */;
/** In quotes, or else from a colon or a coloured start to the end of the line. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour begins with Escape
const COMMAND = /"(?:orgloop|git|npm|chmod) [^"]*"|(?<=: (?:\u001b\[\d+m)*|^ *\u001b\[\d+m)orgloop [a-z].*/g;
/** Stands for a space at which a line may not be folded. It is one column wide, and for private use. */
const UNBREAKABLE_SPACE = '\uf8f0';
/** Scripts that put no spaces between their words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
/** A table's last column goes on lines of its own, rather than be folded narrower than this. */
const LEAST_COLUMN = 32;

/**
 * Folds the lines that are wider than the terminal. What runs over hangs under its own column, or its indent.
 * With `keepWords` a long path, URL or command stays whole, so that it can be copied.
 * Two spaces set columns apart, unless the text `isProse`.
 */
export function wrap(text: string, width: number, { keepWords = false, isProse = false } = {}): string {
  const lines = fitFrames(text, width).split('\n');
  const overruns = lines.map((line) => line.length > width / 2 && widthOf(line) > width);
  if (!overruns.includes(true)) return lines.join('\n').replaceAll(UNBREAKABLE_SPACE, ' ');
  const parts = lines.map((line) => takeApart(keepWords ? line.replace(COMMAND, bound) : line, isProse));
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
    const room = Math.max(10, width - hang.length);
    const split = (word: string): string =>
      UNSPACED.test(word) && !word.includes('/') ? wrapAnsi(word, room, { hard: true }) : word;
    const folded = wrapAnsi(rest.replace(/[^ ]+/g, split), room, { hard: !keepWords });
    const [first = '', ...others] = selfContained(isCramped[at] ? `${head.trimEnd()}\n${folded}` : head + folded);
    return [isCramped[at] ? wrap(first, width, { keepWords }) : first, ...others].join(`\n${hang}`);
  };
  return parts.map(fold).join('\n').replaceAll(UNBREAKABLE_SPACE, ' ');
}

/** Lines are drawn one by one, so each must open and close the colours that run through it. */
function selfContained(text: string): string[] {
  // 22 ends bold and dim, and 39 a colour.
  const closerOf = (opener: string): string => `\u001b[${/\[[12]m/.test(opener) ? 22 : 39}m`;
  let open: string[] = [];
  return text.split('\n').map((line) => {
    const opened = open.join('');
    for (const code of line.match(COLOUR) ?? [])
      open = /22|39/.test(code) ? open.filter((each) => closerOf(each) !== code) : [...new Set([...open, code])];
    return opened + line + open.map(closerOf).join('');
  });
}

/** A path, which no fold may break at a space. Only what is coloured is ever folded. */
export function unbroken(text: string, style: Style): string {
  return style.isColorSupported ? bound(text) : text;
}

function bound(text: string): string {
  return text.replaceAll(' ', UNBREAKABLE_SPACE);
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

function takeApart(line: string, isProse: boolean): Parts {
  const plain = stripVTControlCharacters(line);
  const [lead = '', gutter] = LEAD.exec(plain) ?? [];
  const columns = gutter || isProse ? '' : (/^.*\S {2,}(?=\S)/.exec(plain)?.[0] ?? '');
  let at = 0;
  let left = Math.max(lead.length, columns.length);
  // Colours lie between the characters that count.
  for (; left > 0; left--, at++) while (line[at] === '\u001b') at = line.indexOf('m', at) + 1 || at + 1;
  return { lead, head: line.slice(0, at), rest: line.slice(at) };
}
