// Puts a screen on the terminal, and leaves the terminal as it was however the screen ends.
import { constants } from 'node:os';
import { Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { Box, render } from 'ink';
import type { ReactElement } from 'react';
import type { Ending } from './kit';

type Screen<Result> = (ending: Ending<Result>) => ReactElement;

const CSI = '\u001b[';
const MARK_PASTES = [`${CSI}?2004h`, `${CSI}?2004l`] as const;
/** The alternate screen, with no cursor and no wrapping of long lines. */
const WHOLE_SCREEN = [`${CSI}?1049h${CSI}?25l${CSI}?7l`, `${CSI}?7h${CSI}?25h${CSI}?1049l`] as const;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const INTERRUPTED = 130;
/** Ink limits how often it draws. After this long, it has drawn the last frame. */
const FRAME_MS = 100;

/** Shows a screen below what has been printed. With `keep`, its last frame stays. Ctrl-C ends the command. */
export async function inline<Result>(screen: Screen<Result>, { keep = true, keys = true } = {}): Promise<Result> {
  // Ink redraws by moving up over its last frame. The shell prints in between, so it must leave no frame behind.
  const release = takeTerminal(keys ? [MARK_PASTES] : [], keys, async (isShown) => {
    app.rerender(frame(isShown));
    await setTimeout(FRAME_MS);
    process.stdout.write(`${CSI}?25${isShown ? 'l' : 'h'}`);
  });
  const { ending, result } = awaitEnding<Result>();
  const content = screen(ending);
  const frame = (isShown: boolean): ReactElement => (
    <Box flexDirection="column" display={isShown ? 'flex' : 'none'}>
      {content}
    </Box>
  );
  const app = render(frame(true), { patchConsole: false });
  try {
    const outcome = await Promise.race([result.then((value) => ({ value })), app.waitUntilExit().then(() => {})]);
    return outcome ? outcome.value : process.exit(INTERRUPTED);
  } finally {
    // Lets React draw the state that led to the ending.
    await new Promise(setImmediate);
    if (!keep) app.rerender(<Box />);
    app.unmount();
    release();
  }
}

/** Gives a screen the whole terminal. Leaving it ends the command, even if a request to the daemon still hangs. */
export async function fullScreen(screen: Screen<void>): Promise<never> {
  const release = takeTerminal([MARK_PASTES, WHOLE_SCREEN], true, (isShown) => {
    // The window may have changed meanwhile, and all of it must be painted again anyway.
    if (isShown) process.stdout.emit('resize');
  });
  const { ending, result } = awaitEnding<void>();
  // In `debug` mode Ink hands over whole frames. Its own drawing flickers, and wipes the scrollback when the window shrinks.
  const app = render(screen(ending), { stdout: canvas(), debug: true, patchConsole: false });
  try {
    await Promise.race([result, app.waitUntilExit()]);
  } finally {
    app.unmount();
    release();
  }
  process.exit(0);
}

function awaitEnding<Result>(): { ending: Ending<Result>; result: Promise<Result> } {
  let ending!: Ending<Result>;
  const result = new Promise<Result>((done, fail) => {
    ending = { done, fail };
  });
  return { ending, result };
}

/**
 * Switches the modes on, and returns what switches them off, which also runs if the process ends first.
 * Ctrl-Z hands the terminal back until `fg`; `show` is told before and after.
 */
function takeTerminal(
  modes: (readonly [on: string, off: string])[],
  keys: boolean,
  show: (isShown: boolean) => Promise<void> | void,
): () => void {
  const hold = (isHeld: boolean): void => {
    // Ink sets raw mode only after its first frame, and until then what is typed would be echoed.
    if (keys) process.stdin.setRawMode(isHeld);
    process.stdout.write(modes.map(([on, off]) => (isHeld ? on : off)).join(''));
  };
  let isReleased = false;
  const suspend = async (): Promise<void> => {
    await show(false);
    if (isReleased) return;
    hold(false);
    // With no listener the signal suspends the process, which continues at the next line after `fg`.
    process.off('SIGTSTP', suspend).kill(process.pid, 'SIGTSTP');
    process.on('SIGTSTP', suspend);
    hold(true);
    // The window may have been resized meanwhile, which a suspended process is not told.
    process.kill(process.pid, 'SIGWINCH');
    await show(true);
  };
  const onSignal = (signal: (typeof SIGNALS)[number]): void => process.exit(128 + constants.signals[signal]);
  const release = (): void => {
    isReleased = true;
    process.off('exit', release).off('SIGTSTP', suspend);
    for (const signal of SIGNALS) process.off(signal, onSignal);
    process.stdout.write(modes.map(([, off]) => off).join(''));
  };
  hold(true);
  process.on('exit', release).on('SIGTSTP', suspend);
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return release;
}

/** Takes whole frames, and repaints the lines of the terminal that differ. */
function canvas(): NodeJS.WriteStream {
  const { stdout } = process;
  let painted: string[] = [];
  const stream = new Writable({
    write(frame: Buffer, _encoding, next) {
      // An empty write is no frame: it is how Ink learns that its earlier writes have ended.
      if (frame.length === 0) return next();
      const drawn = frame.toString().split('\n');
      const lines = Array.from({ length: stdout.rows || drawn.length }, (_, row) => drawn[row] ?? '');
      stdout.write(
        lines.map((line, row) => (line === painted[row] ? '' : `${CSI}${row + 1}H${CSI}2K${line}`)).join(''),
      );
      painted = lines;
      next();
    },
  });
  stdout.on('resize', () => {
    painted = [];
    stream.emit('resize');
  });
  const size = { columns: { get: () => stdout.columns || 80 }, rows: { get: () => stdout.rows || 24 } };
  return Object.defineProperties(stream, size) as NodeJS.WriteStream;
}
