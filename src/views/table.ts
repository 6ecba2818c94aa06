/** Columns that a cell takes on a terminal, where colours take none and wide characters two. */
export function widthOf(text: string): number {
  if (/^[ -~·…→]*$/.test(text)) return text.length;
  // Loading it takes longer than most commands do.
  const { default: stringWidth }: typeof import('string-width') = require('string-width');
  return stringWidth(text);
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
