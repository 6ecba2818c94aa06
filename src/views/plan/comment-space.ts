// Keeps a plan within the size of a pull request comment, and records what had to be left out.
import { counted, shorten } from '../../base/text';
import type { PlanLine } from './lines';

/** A GitHub comment takes 65,536 characters. The difference is for headings, fences and what a workflow adds. */
const CONTENT_BYTES = 58_000;
export const MAX_LINE = 400;

/** How much of the lines about one node is shown. */
interface Size {
  lines: number;
  width: number;
}

/** Wide first, since a paragraph of a prompt is one line, and its change may be at the end. */
const SIZES: Size[] = [
  { lines: CONTENT_BYTES, width: CONTENT_BYTES },
  { lines: 300, width: 4000 },
  ...[300, 60, 20, 6].map((lines) => ({ lines, width: MAX_LINE })),
];
const ONE_LINE: Size = { lines: 1, width: MAX_LINE };

/** It counts bytes, because no way of counting characters gives more than that. */
export class CommentSpace {
  /** What did not fit, as in `3 warnings`. */
  readonly omissions: string[] = [];
  #left = CONTENT_BYTES;

  /** The first of `items` that fit into `share` of the space that is left. Only those are made into text. */
  take<Item>(items: readonly Item[], share: number, noun: string, textOf: (item: Item) => string): string[] {
    const reserved = this.#left * (1 - share);
    const taken: string[] = [];
    for (const item of items) {
      const text = textOf(item);
      if (this.#left - sizeOf(text) < reserved) break;
      this.#left -= sizeOf(text);
      taken.push(text);
    }
    if (taken.length < items.length) this.omissions.push(counted(items.length - taken.length, noun));
    return taken;
  }

  /** Text for a `diff` block: in full if all of it fits, else with shorter diffs, down to one line for each entry. */
  takeDiffs(entries: readonly PlanLine[][], share: number, noun: string): string[] {
    const bytesAt = (size: Size): number => entries.reduce((sum, lines) => sum + sizeOf(diffText(lines, size)), 0);
    const size = SIZES.find((each) => bytesAt(each) <= this.#left * share) ?? ONE_LINE;
    const isCut = (lines: PlanLine[]): boolean =>
      lines.length > size.lines || lines.some(({ text }) => text.length > size.width);
    const cut = entries.filter(isCut).length;
    if (cut > 0) this.omissions.push(`details of ${counted(cut, noun)}`);
    return this.take(entries, share, noun, (lines) => diffText(lines, size));
  }

  takeHeadlines(entries: readonly PlanLine[][], share: number, noun: string): string[] {
    return this.take(entries, share, noun, (lines) => diffText(lines, ONE_LINE));
  }
}

/** A `diff` block colours a line by its first character. */
function diffText(lines: readonly PlanLine[], size: Size): string {
  const shown = lines.slice(0, size.lines).map(({ mark, depth, text }) => {
    const indent = ['', '    ', '      │ '][depth];
    return `${mark === '~' || mark === '>' ? '!' : mark} ${indent}${shorten(text, size.width)}`;
  });
  const hidden = lines.length - size.lines;
  if (hidden > 0 && size.lines > 1) shown.push(`      … ${counted(hidden, 'more line')}`);
  return shown.join('\n');
}

function sizeOf(line: string): number {
  return Buffer.byteLength(line) + 1;
}
