import { widthOf } from './table';

/** Any shorter, and the nodes of a module's instances could no longer be told apart. */
const SHORTEST_NAME = 18;
/** A row's last cell begins with what matters most, so its end may be cut off. */
const KEPT_OF_LAST_CELL = 24;

export function withoutMiddle(name: string, width: number): string {
  if (name.length <= width) return name;
  const start = Math.floor((width - 1) / 2);
  return `${name.slice(0, start)}…${name.slice(start + 1 - width)}`;
}

/** In `team.web.reviews` it is `web` that tells one instance from the others, so the module's name gives way first. */
export function shortName(name: string, width: number): string {
  if (name.length <= width) return name;
  return withoutMiddle(name.replace(/^(.)[^.]{2,}(?=\..+\.)/, '$1…'), width);
}

/** Shortens the names in one column of a table by as much as its rows need to fit in `width`. */
export function withNamesFitted(rows: readonly string[][], column: number, width: number): string[][] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, widthOf(cell));
  }
  widths.push(Math.min(widths.pop() ?? 0, KEPT_OF_LAST_CELL));
  const left = widths.reduce((room, each, index) => (index === column ? room : room - each - 2), width);
  return rows.map((row) => row.with(column, shortName(row[column] ?? '', Math.max(SHORTEST_NAME, left))));
}
