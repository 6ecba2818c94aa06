// What a view says of its result. `plain.ts` prints these blocks as text, and `screens/report.tsx` lays them out in Ink.

export type Tone = 'success' | 'info' | 'warning' | 'error';

export const TONE_COLOURS = { success: 'green', info: 'cyan', warning: 'yellow', error: 'red' } as const;

/** A string is a paragraph, which a terminal folds; the empty one is a blank line. */
export type Block = string | Notice | Labelled | Remark | Card | Section | Table | Tree | Branch | Code;

/** A verdict, or what the report is about. A terminal frames it, under `title` or else the name of its tone. */
export interface Notice {
  type: 'notice';
  tone: Tone;
  lines: string[];
  title?: string;
}

/** Like a notice, but in plain text each item begins with the label, as in `Risk: …`. */
export interface Labelled {
  type: 'labelled';
  tone: Tone;
  label: string;
  items: string[];
}

/** The whole result in a sentence, which a terminal marks with its tone. */
export interface Remark {
  type: 'remark';
  tone: Tone;
  text: string;
}

/** A finding, a change or a quoted text, which a terminal sets apart with a bar. */
export interface Card {
  type: 'card';
  tone: Tone;
  lines: string[];
}

export interface Section {
  type: 'section';
  title: string;
  body: Block[];
  aside?: string;
}

/** A cell may have several lines. The columns that matter least come last, since those give way on a narrow terminal. */
export interface Table {
  type: 'table';
  rows: string[][];
  head?: string[];
  /** For each row, the earlier one that led to it, or -1. A terminal then draws the rows as a tree. */
  parents?: number[];
}

/** Its branches hang from the block before it. */
export interface Tree {
  type: 'tree';
  body: Block[];
}

/** A terminal joins it to the branches in its body. Without a mark, its label may be a row of columns. */
export interface Branch {
  type: 'branch';
  label: string;
  body: Block[];
  mark?: string;
  aside?: string;
  /** Of its body in plain text. Default: 2. */
  indent?: number;
}

/** To be copied: never folded or framed. */
export interface Code {
  type: 'code';
  lines: string[];
}

export function notice(tone: Tone, lines: string[], title?: string): Notice {
  return { type: 'notice', tone, lines, title };
}

/** No block if there is no item. */
export function labelled(tone: Tone, label: string, items: string[]): Labelled[] {
  return items.length > 0 ? [{ type: 'labelled', tone, label, items }] : [];
}

export function remark(tone: Tone, text: string): Remark {
  return { type: 'remark', tone, text };
}

export function card(tone: Tone, lines: string[]): Card {
  return { type: 'card', tone, lines };
}

export function section(title: string, body: Block[], aside?: string): Section {
  return { type: 'section', title, body, aside };
}

export function grid(rows: string[][], more?: Pick<Table, 'head' | 'parents'>): Table {
  return { type: 'table', rows, ...more };
}

/** No block if there is no body. */
export function tree(body: Block[]): Tree[] {
  return body.length > 0 ? [{ type: 'tree', body }] : [];
}

export function branch(label: string, body: Block[] = [], more?: Pick<Branch, 'mark' | 'aside' | 'indent'>): Branch {
  return { type: 'branch', label, body, ...more };
}

export function code(lines: string[]): Code {
  return { type: 'code', lines };
}

/** The groups that are not empty, with a blank line between them. */
export function spaced(groups: readonly (readonly Block[])[]): Block[] {
  return groups.flatMap((group) => (group.length > 0 ? ['', ...group] : [])).slice(1);
}
