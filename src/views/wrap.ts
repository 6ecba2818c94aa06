import { stripVTControlCharacters } from 'node:util';
import wrapAnsi from 'wrap-ansi';
import { widthOf } from './table';

/** Folds the lines that are wider than the terminal. What runs over hangs under its own column, or its indent. */
export function wrap(text: string, width: number): string {
  return text
    .split('\n')
    .map((line) => (line.length <= width / 2 || widthOf(line) <= width ? line : fold(line, width)))
    .join('\n');
}

function fold(line: string, width: number): string {
  const columns = [...line.matchAll(/^ *| {2,}/g)].map((gap) => gap.index + gap[0].length);
  const start = columns.findLast((at) => widthOf(line.slice(0, at)) <= width * 0.6) ?? 0;
  const head = line.slice(0, start);
  const indent = ' '.repeat(widthOf(stripVTControlCharacters(head)));
  return head + wrapAnsi(line.slice(start), width - indent.length, { hard: true }).replaceAll('\n', `\n${indent}`);
}
