// What the screens share.
import { Box, type Key, render, Text, useStdout } from 'ink';
import { type ReactElement, type ReactNode, useEffect, useState } from 'react';
import { styleFor } from '../view';

export const style = styleFor(true);

/** How a screen ends: with its answer, or with an error for the command to report. */
export interface Ending<Result> {
  done(result: Result): void;
  fail(error: unknown): void;
}

const ALTERNATE = { enter: '\u001b[?1049h\u001b[H', leave: '\u001b[?1049l' };
const INTERRUPTED = 130;

/** Shows a screen until it ends, and leaves the terminal as it was. Ctrl-C ends the command, as it would anywhere. */
export async function present<Result>(
  screen: (ending: Ending<Result>) => ReactElement,
  { full = false, keep = false } = {},
): Promise<Result> {
  const leave = (): void => void (full && process.stdout.write(ALTERNATE.leave));
  if (full) process.stdout.write(ALTERNATE.enter);
  // Ink restores the cursor and the keyboard on a signal, but knows nothing of the alternate screen.
  const onSignal = (): void => process.exit(INTERRUPTED);
  process.once('exit', leave).once('SIGTERM', onSignal).once('SIGHUP', onSignal);
  let ending!: Ending<Result>;
  const result = new Promise<Result>((done, fail) => {
    ending = { done, fail };
  });
  const app = render(screen(ending), { patchConsole: false });
  const interrupted = app.waitUntilExit().then(() => INTERRUPTED);
  try {
    const outcome = await Promise.race([result.then((value) => ({ value })), interrupted]);
    if (typeof outcome === 'number') process.exit(full ? 0 : outcome);
    // Lets React draw the state that led to the ending.
    if (keep) await new Promise(setImmediate);
    return outcome.value;
  } finally {
    if (!keep) app.rerender(<Box />);
    app.unmount();
    leave();
    process.off('exit', leave).off('SIGTERM', onSignal).off('SIGHUP', onSignal);
  }
}

export function useSize(): { columns: number; rows: number } {
  const { stdout } = useStdout();
  const measure = (): { columns: number; rows: number } => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const [size, setSize] = useState(measure);
  useEffect(() => {
    const onResize = (): void => setSize(measure());
    stdout.on('resize', onResize);
    return () => void stdout.off('resize', onResize);
  });
  return size;
}

/** Lines that the text views have made, each cut to the width. */
export function Lines({ lines }: { lines: readonly string[] }): ReactElement {
  return (
    <Box flexDirection="column" flexShrink={0}>
      {[...lines.entries()].map(([position, line]) => (
        <Text key={position} wrap="truncate-end">
          {line || ' '}
        </Text>
      ))}
    </Box>
  );
}

/** Fills the terminal, with the keys that work listed on its last line. */
export function Page({ keys, children }: { keys: [key: string, action: string][]; children: ReactNode }): ReactElement {
  const { columns, rows } = useSize();
  return (
    // One row short, since Ink clears and redraws the whole terminal for a frame that fills it.
    <Box flexDirection="column" width={columns} height={rows - 1}>
      <Box flexDirection="column" flexGrow={1} overflow="hidden">
        {children}
      </Box>
      <Lines lines={[keys.map(([key, action]) => `${style.bold(key)} ${style.dim(action)}`).join('  ')]} />
    </Box>
  );
}

/** The rows of a `Page` that its children may use. */
export function usePageRows(): number {
  return Math.max(1, useSize().rows - 2);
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

/** Where a movement key takes a cursor among `count` rows; undefined for any other key. */
export function moved(at: number, count: number, page: number, input: string, key: Key): number | undefined {
  const steps: [boolean, number][] = [
    [key.upArrow || input === 'k', -1],
    [key.downArrow || input === 'j', 1],
    [key.pageUp, -page],
    [key.pageDown, page],
    [key.home || input === 'g', -count],
    [key.end || input === 'G', count],
  ];
  const step = steps.find(([pressed]) => pressed)?.[1];
  return step === undefined ? undefined : Math.max(0, Math.min(count - 1, at + step));
}

/** Text after a key press or a paste. */
export function edited(text: string, input: string, key: Key): string {
  if (key.backspace || key.delete) return [...text].slice(0, -1).join('');
  if (key.ctrl && input === 'u') return '';
  return key.ctrl || key.meta ? text : text + input.replace(/\p{Cc}/gu, '');
}
