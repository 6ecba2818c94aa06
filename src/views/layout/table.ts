// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour begins with Escape
export const COLOUR = /(\u001b\[[\d;]*m)/g;
/** ASCII, and the marks that the views draw with. */
const NARROW = /^[ -~·…›•←-↓↺─-◉○●✓✗❯⠀-⣿\uf8f0]*$/;

/** Columns that a cell takes on a terminal, where colours take none and wide characters two. */
export function widthOf(cell: string): number {
  const text = cell.replace(COLOUR, '');
  if (NARROW.test(text)) return text.length;
  // `string-width` is loaded only here, since loading it takes longer than most commands do.
  const { default: stringWidth }: typeof import('string-width') = require('string-width');
  return stringWidth(text);
}

/** The start of `text` that fits in `width` columns, ending in `…` if any is cut. Its colours still close. */
export function clip(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let left = width - 1;
  const fitting = (part: string): string => {
    let kept = '';
    for (const character of left < 0 ? [] : charactersOf(part)) {
      left -= widthOf(character);
      if (left < 0) return `${kept}…`;
      kept += character;
    }
    return kept;
  };
  return text
    .split(COLOUR)
    .map((part, index) => (index % 2 === 1 ? part : fitting(part)))
    .join('');
}

function charactersOf(text: string): Iterable<string> {
  return NARROW.test(text) ? text : Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

/** Lines with their cells aligned in columns, two spaces apart. */
export function table(rows: readonly (readonly string[])[], indent = ''): string[] {
  const measured = rows.map((row) => row.map(widthOf));
  const widths: number[] = [];
  for (const row of measured)
    for (const [column, width] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width);
  return rows.map((row, line) => {
    const cells = row.map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - (measured[line]?.[column] ?? 0)));
    return indent + cells.join('  ').trimEnd();
  });
}
