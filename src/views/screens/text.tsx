// Text in reports. It is folded here, since Ink would break an id, a path or a command that is too long.
import { Box, Text } from 'ink';
import { createElement, Fragment, type ReactElement, type ReactNode } from 'react';
import { spellOut } from '../../base/text';
import { widthOf } from '../layout/table';
import { wrap } from '../layout/wrap';

/** Characters of no width: fillers, and combining marks that follow no letter. Ink would give each a cell of its own. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour begins with Escape
const WIDTHLESS = /[\u115f\u1160\u3164\uffa0]\p{M}*|(?<=^|\s|\u001b\[\d+m)\p{M}+/gu;

function asDrawn(text: string): string {
  return text.replaceAll('\t', '  ').replace(WIDTHLESS, spellOut);
}

export function widest(text: string): number {
  return asDrawn(text)
    .split('\n')
    .reduce((most, line) => Math.max(most, widthOf(line)), 0);
}

export function fold(text: string, width: number, hasColumns = false): string {
  return wrap(asDrawn(text), width, {
    keepWords: true,
    isProse: !hasColumns,
  });
}

/** Text that is never broken, even past the edge, since a line that the terminal folds is still copied as one. */
export function Whole({ text }: { text: string }): ReactElement {
  return (
    <Box flexShrink={0} width={Math.max(1, widest(text))}>
      <Text>{text || ' '}</Text>
    </Box>
  );
}

export function Paragraph({
  text,
  width,
  hasColumns,
}: {
  text: string;
  width: number;
  hasColumns?: boolean;
}): ReactElement {
  return <Whole text={fold(text, width, hasColumns)} />;
}

/** All lines of the children hang to the right of `lead`. */
export function Hanging({ lead, children }: { lead: string; children: ReactNode }): ReactElement {
  return (
    <Box>
      {lead !== '' && <Whole text={lead} />}
      <Box flexDirection="column" flexGrow={1} flexBasis={0}>
        {children}
      </Box>
    </Box>
  );
}

/** A horizontal rule across the remaining width. */
export function Rule({ color }: { color?: string }): ReactElement {
  const edges = { borderBottom: false, borderLeft: false, borderRight: false };
  return <Box flexGrow={1} height={1} borderStyle="single" borderColor={color} borderDimColor={!color} {...edges} />;
}

/** A report is drawn once, so its lists need no keys. */
export function each<Item>(items: readonly Item[], draw: (item: Item, index: number) => ReactNode): ReactElement {
  return createElement(Fragment, null, ...items.map(draw));
}
