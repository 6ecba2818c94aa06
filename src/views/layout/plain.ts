import { type Block, type Table, TONE_COLOURS } from './blocks';
import { table } from './table';
import type { Style } from './view';

/** The blocks as lines of any length, without a final newline. */
export function plainText(blocks: readonly Block[], style: Style): string {
  return blocks.map((block) => textOf(block, style)).join('\n');
}

function textOf(block: Block, style: Style): string {
  if (typeof block === 'string') return block;
  switch (block.type) {
    case 'notice':
    case 'card':
    case 'code':
      return block.lines.join('\n');
    case 'labelled': {
      const label = style[TONE_COLOURS[block.tone]](style.bold(`${block.label}:`));
      return block.items.map((item) => `${label} ${item}`).join('\n');
    }
    case 'remark':
      return block.text;
    case 'table':
      return tableLines(block, style).join('\n');
    case 'tree':
      return plainText(block.body, style);
    case 'section':
      return nested(style.bold(block.title), block, style);
    case 'branch':
      return nested(block.mark ? `${block.mark} ${block.label}` : block.label, block, style);
  }
}

function nested(
  first: string,
  { aside, body, indent = 2 }: { aside?: string; body: Block[]; indent?: number },
  style: Style,
): string {
  const head = aside === undefined ? first : `${first}  ${style.dim(aside)}`;
  return body.length === 0 ? head : `${head}\n${plainText(body, style).replace(/^(?=.)/gm, ' '.repeat(indent))}`;
}

function tableLines({ head, rows }: Table, style: Style): string[] {
  const lines = rows.flatMap((row) => {
    if (!row.some((cell) => cell.includes('\n'))) return [row];
    const cells = row.map((cell) => cell.split('\n'));
    const height = Math.max(...cells.map(({ length }) => length));
    return Array.from({ length: height }, (_, line) => cells.map((cell) => cell[line] ?? ''));
  });
  return table(head ? [head.map(style.bold), ...lines] : lines);
}
