import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { Table } from '../layout/blocks';
import { style } from './kit';
import { each, fold, Hanging, Paragraph, Rule, widest } from './text';

const GAP = 2;
/** A column goes under its row, rather than be folded narrower than this. */
const LEAST_FOLDED = 28;

/** The widths of the columns that stay side by side. The last of them may be folded. */
function fitColumns(rows: string[][], width: number): number[] {
  const natural: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) natural[column] = Math.max(natural[column] ?? 0, widest(cell));
  for (let last = natural.length - 1; last > 0; last--) {
    const before = natural.slice(0, last);
    const widthLeft = before.reduce((left, each) => left - each - GAP, width);
    const wanted = natural[last] ?? 0;
    if (wanted <= widthLeft) return [...before, wanted];
    if (widthLeft >= LEAST_FOLDED && rows.every((row) => widest(fold(row[last] ?? '', widthLeft)) <= widthLeft))
      return [...before, widthLeft];
  }
  return [width];
}

/** A table that fits: the columns for which there is no room go under each row. */
export function Grid({ table: { head, rows }, width }: { table: Table; width: number }): ReactElement {
  const widths = fitColumns(head ? [head, ...rows] : rows, width);
  // One cell under a row explains itself. Several need their headings.
  const labels = head && head.length > widths.length + 1 ? head.slice(widths.length) : [];
  const labelWidth = Math.max(0, ...labels.map(({ length }) => length + GAP));
  const cells = (row: string[]): ReactElement => (
    <Box columnGap={GAP}>
      {each(widths, (columnWidth, column) => (
        <Box width={columnWidth} flexShrink={0}>
          <Paragraph text={row[column] ?? ''} width={columnWidth} />
        </Box>
      ))}
    </Box>
  );
  const under = (cell: string, index: number, hasRow: boolean): ReactElement => {
    const label = labels[index]?.toLowerCase().padEnd(labelWidth) ?? (hasRow ? '╰ ' : '  ');
    return (
      <Hanging lead={style.dim(`  ${label}`)}>
        <Paragraph text={cell} width={width - 2 - label.length} />
      </Hanging>
    );
  };
  return (
    <>
      {head && cells(head.map(style.bold))}
      {head && <Rule />}
      {each(rows, (row) => {
        const hasRow = row.slice(0, widths.length).some(Boolean);
        return (
          <>
            {hasRow && cells(row)}
            {each(row.slice(widths.length), (cell, index) => widest(cell) > 0 && under(cell, index, hasRow))}
          </>
        );
      })}
    </>
  );
}
