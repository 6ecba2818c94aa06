import { Box } from 'ink';
import type { ReactElement } from 'react';
import { TONE_COLOURS, type Tone } from '../layout/blocks';
import { style } from './kit';
import { fold, Paragraph, Rule, Whole, widest } from './text';

interface PanelProps {
  tone: Tone;
  text: string;
  width: number;
}

/** The edges of a box that has only its left one. */
export const LEFT_EDGE = { borderTop: false, borderBottom: false, borderRight: false };

/** A framed box. If a word is too long to fit, the sides are left out, since they would be copied with that word. */
export function Banner({ tone, title, text, width }: PanelProps & { title: string }): ReactElement {
  const color = TONE_COLOURS[tone];
  const framed = fold(text, width - 4);
  const hasSides = widest(framed) <= width - 4;
  return (
    <Box flexDirection="column" width={width}>
      <Box>
        <Whole text={style[color](`${hasSides ? '╭' : '─'}─ ${style.bold(title)} `)} />
        <Rule color={color} />
        {hasSides && <Whole text={style[color]('╮')} />}
      </Box>
      <Box
        borderStyle="round"
        borderColor={color}
        borderTop={false}
        borderLeft={hasSides}
        borderRight={hasSides}
        paddingX={hasSides ? 1 : 0}
      >
        <Whole text={hasSides ? framed : fold(text, width)} />
      </Box>
    </Box>
  );
}

export function Barred({ tone, text, width }: PanelProps): ReactElement {
  return (
    <Box borderStyle="bold" borderColor={TONE_COLOURS[tone]} paddingLeft={1} {...LEFT_EDGE}>
      <Paragraph text={text} width={width - 2} />
    </Box>
  );
}

/** A title, and a rule from there to the aside or the edge. */
export function Heading({ title, aside, width }: { title: string; aside?: string; width: number }): ReactElement {
  const start = `${style.bold(title.replace(/:$/, ''))} `;
  const end = aside ? style.dim(` ${aside}`) : '';
  if (widest(start + end) + 2 > width) return <Paragraph text={start + end} width={width} />;
  return (
    <Box width={width}>
      <Whole text={start} />
      <Rule />
      {end !== '' && <Whole text={end} />}
    </Box>
  );
}
