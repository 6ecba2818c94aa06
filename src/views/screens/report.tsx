// A view's blocks, laid out for the terminal.
import { Box, renderToString } from 'ink';
import type { ReactElement } from 'react';
import { type Block, type Branch, branch, type Table, TONE_COLOURS } from '../layout/blocks';
import { plainText } from '../layout/plain';
import { Grid } from './grid';
import { style } from './kit';
import { Banner, Barred, Heading, LEFT_EDGE } from './panels';
import { each, fold, Hanging, Paragraph, Whole, widest } from './text';

/** Frames and rules reach as far as the text does, but this far at least. */
const LEAST_WIDTH = 80;
/** Room for what frames and guides add to the longest line. */
const FRAMING = 12;
/** Ink takes time for each cell, so in a report larger than this it draws only the banners, and the rest is plain. */
const MOST = { lines: 400, characters: 60_000 };
/** Rows that lie deeper in a tree are drawn at this depth. */
const DEEPEST = 6;
/** The width of `├─ `. */
const GUIDE = 3;
const MARKS = { success: '✓', info: '•', warning: '!', error: '✗' };

/** The whole report as text to print once. Ink's live output would redraw one that is taller than the terminal. */
export function drawReport(blocks: readonly Block[], columns: number): string {
  const draw = (some: readonly Block[], text: string): string => {
    const width = Math.min(columns, Math.max(LEAST_WIDTH, widest(text) + FRAMING));
    return renderToString(<Report blocks={some} width={width} />, { columns: width });
  };
  const texts = blocks.map((block) => plainText([block], style));
  const whole = texts.join('\n');
  if (!isLong(whole)) return draw(blocks, whole);
  const drawn = blocks.map((block, index) => {
    const text = texts[index] ?? '';
    if (is(block, 'code')) return text;
    const isBanner = is(block, 'notice') || is(block, 'labelled');
    return isBanner && !isLong(text) ? draw([block], text) : fold(text, columns, !is(block, 'card'));
  });
  return drawn.join('\n');
}

function isLong(text: string): boolean {
  return text.length > MOST.characters || text.split('\n').length > MOST.lines;
}

function is(block: Block, type: Exclude<Block, string>['type']): boolean {
  return typeof block !== 'string' && block.type === type;
}

export function Report({ blocks, width }: { blocks: readonly Block[]; width: number }): ReactElement {
  return (
    <Box flexDirection="column" width={width} flexShrink={0}>
      {each(blocks, (block) => (
        <Piece block={block} width={width} />
      ))}
    </Box>
  );
}

function Piece({ block, width }: { block: Block; width: number }): ReactElement {
  if (typeof block === 'string') return <Paragraph text={block} width={width} hasColumns />;
  switch (block.type) {
    case 'notice':
      return <Banner tone={block.tone} title={block.title ?? block.tone} text={block.lines.join('\n')} width={width} />;
    case 'labelled': {
      const { tone, label, items } = block;
      const text = items.map((item) => (items.length > 1 ? `• ${item}` : item)).join('\n');
      return <Banner tone={tone} title={label.toLowerCase()} text={text} width={width} />;
    }
    case 'remark':
      return (
        <Node
          node={branch(block.text, [], { mark: style[TONE_COLOURS[block.tone]](MARKS[block.tone]) })}
          width={width}
        />
      );
    case 'card':
      return <Barred tone={block.tone} text={block.lines.join('\n')} width={width} />;
    case 'code':
      return <Whole text={block.lines.join('\n')} />;
    case 'table':
      return block.parents ? (
        <Report blocks={lineage(block, width)} width={width} />
      ) : (
        <Grid table={block} width={width} />
      );
    case 'section':
      return (
        <>
          <Heading title={block.title} aside={block.aside} width={width} />
          <Box paddingLeft={2}>
            <Report blocks={block.body} width={width - 2} />
          </Box>
        </>
      );
    case 'tree':
      return (
        <Hanging lead="  ">
          <Branches body={block.body} width={width - 2} />
        </Hanging>
      );
    case 'branch':
      return <Node node={block} width={width} />;
  }
}

function Node({ node: { mark, label, aside, body }, width }: { node: Branch; width: number }): ReactElement {
  const innerWidth = mark ? width - 2 : width;
  const end = aside ? style.dim(aside) : '';
  const isBeside = end !== '' && widest(label) + 2 + widest(end) <= innerWidth;
  return (
    <Hanging lead={mark ? `${mark} ` : ''}>
      <Box width={innerWidth} justifyContent={isBeside ? 'space-between' : 'flex-start'}>
        <Paragraph text={label} width={innerWidth} hasColumns={!mark} />
        {isBeside && <Whole text={end} />}
      </Box>
      <Branches body={isBeside || end === '' ? body : [end, ...body]} width={innerWidth} />
    </Hanging>
  );
}

/** Joins the branches among the blocks, by a guide that runs past whatever lies between them. */
function Branches({ body, width }: { body: readonly Block[]; width: number }): ReactElement {
  const last = body.findLastIndex((block) => is(block, 'branch'));
  return each(body, (block, index) => {
    if (last < 0) return <Piece block={block} width={width} />;
    return (
      <Box>
        <Box
          borderStyle={index < last ? 'single' : undefined}
          borderDimColor
          width={GUIDE}
          flexShrink={0}
          {...LEFT_EDGE}
        />
        {is(block, 'branch') && (
          <Box position="absolute">
            <Whole text={style.dim(index < last ? '├─' : '╰─')} />
          </Box>
        )}
        <Report blocks={[block]} width={width - GUIDE} />
      </Box>
    );
  });
}

/** Each row as a branch of the one that led to it. If any would not fit, all put their later cells beneath. */
function lineage({ rows, parents = [] }: Table, width: number): Block[] {
  const fits = rows.every((row) => widest(row.join('  ')) + GUIDE * Math.min(rows.length, DEEPEST) <= width);
  const beside = fits ? Infinity : 2;
  const roots: Block[] = [];
  const below: { body: Block[]; depth: number }[] = [];
  for (const [index, row] of rows.entries()) {
    const above = below[parents[index] ?? -1] ?? { body: roots, depth: 0 };
    const node = branch(row.slice(0, beside).join('  ').trim(), row.slice(beside).filter(Boolean));
    above.body.push(node);
    below.push(above.depth < DEEPEST ? { body: node.body, depth: above.depth + 1 } : above);
  }
  return roots;
}
