// What the screens share.
import { Box, Text, useStdout } from 'ink';
import { type ReactElement, useEffect, useState } from 'react';
import { clip } from '../layout/table';
import { styleFor } from '../layout/view';

export const style = styleFor(true);

/** How a screen ends: with its answer, or with an error for the command to report. */
export interface Ending<Result> {
  done(result: Result): void;
  fail(error: unknown): void;
}

/** Values that keep coming until the signal says stop. */
export type Feed<Value> = (signal: AbortSignal) => AsyncIterable<Value>;

/** What a feed has given so far, folded by `merge`, which must not change between frames. */
export function useFeed<Value, State>(
  feed: Feed<Value>,
  merge: (state: State | undefined, value: Value) => State,
  fail: (error: unknown) => void,
): State | undefined {
  const [state, setState] = useState<State>();
  useEffect(() => {
    const stop = new AbortController();
    (async () => {
      for await (const value of feed(stop.signal)) setState((before) => merge(before, value));
    })().catch(fail);
    return () => stop.abort();
  }, [feed, merge, fail]);
  return state;
}

export function useSize(): { columns: number; rows: number } {
  const { stdout } = useStdout();
  const [, setResizes] = useState(0);
  useEffect(() => {
    const onResize = (): void => setResizes((count) => count + 1);
    stdout.on('resize', onResize);
    return () => void stdout.off('resize', onResize);
  }, [stdout]);
  return { columns: stdout.columns || 80, rows: stdout.rows || 24 };
}

/** Lines that the text views have made, each cut to the width. */
export function Lines({ lines }: { lines: readonly string[] }): ReactElement {
  const { columns } = useSize();
  return (
    <Box flexDirection="column">
      {[...lines.entries()].map(([position, line]) => (
        <Text key={position} wrap="truncate-end">
          {clip(line, columns) || ' '}
        </Text>
      ))}
    </Box>
  );
}

export function keyHints(keys: [key: string, action: string][]): string {
  return keys.map(([key, action]) => `${style.bold(key)} ${style.dim(action)}`).join('  ');
}

/** Fills the terminal: `lines` from the top, and `footer` at the bottom. */
export function Page({ lines, footer }: { lines: readonly string[]; footer: readonly string[] }): ReactElement {
  const length = Math.max(0, useSize().rows - footer.length);
  return <Lines lines={[...Array.from({ length }, (_, row) => lines[row] ?? ''), ...footer]} />;
}

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';

export function useSpinner(): string {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((count) => count + 1), 80);
    return () => clearInterval(timer);
  }, []);
  return style.cyan(SPINNER[tick % SPINNER.length]);
}
