import { stripVTControlCharacters } from 'node:util';
import { clip, widthOf } from './table';

/** The rows of one code frame, as `diagnosticCards` draws them. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a gutter is coloured
const FRAME = /^(?: +(?:\u001b\[2m)? *\d* \|.*(?:\n|$))+/gm;
/** How much of a line stays in view on either side of its marks. */
const CONTEXT = 20;

/** Fits code frames to the terminal. Folded, their marks would leave the code, so they slide sideways and are cut. */
export function fitFrames(text: string, width: number): string {
  return text.replace(FRAME, (frame) => {
    const rows = frame.split('\n');
    const marks = rows.map(stripVTControlCharacters).find((row) => /^ +\| +\^+$/.test(row));
    // Without marks it may be something else, such as a table in a prompt.
    if (marks === undefined) return frame;
    const most = marks.indexOf('^') - marks.indexOf('|') - 2 - CONTEXT;
    const shift = marks.length >= width ? Math.min(most, marks.length + CONTEXT - width) : 0;
    return rows.map((row) => clip(shift > 0 ? slid(row, shift) : row, width)).join('\n');
  });
}

function slid(row: string, shift: number): string {
  const start = row.indexOf(' ', row.indexOf('|')) + 1;
  if (start === 0) return row;
  const characters = [...row.slice(start)];
  let count = 0;
  let dropped = 0;
  while (dropped < shift && count < characters.length) dropped += widthOf(characters[count++] ?? '');
  const sign = /\d \|/.test(stripVTControlCharacters(row.slice(0, start))) ? '…' : ' ';
  return row.slice(0, start) + sign.padEnd(1 + dropped - shift) + characters.slice(count).join('');
}
