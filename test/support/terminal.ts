import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { expect, onTestFinished } from 'vitest';
import { BIN, isAlive, scratchDir } from './project';

export const ESC = '\u001b';
export const KEYS = {
  up: `${ESC}[A`,
  down: `${ESC}[B`,
  enter: '\r',
  escape: ESC,
  tab: '\t',
  backspace: '\x7f',
  ctrlC: '\x03',
  ctrlZ: '\x1a',
};
export const pasted = (text) => `${ESC}[200~${text}${ESC}[201~`;

const ENDED = `${ESC}]777;ended\u0007`;
// A shell with job control. Like a user's, it takes the terminal back from a stopped command; a line then brings `fg`.
// It notes the terminal's settings whenever it has the terminal.
const SHELL = `
  set -m; notes=$1; shift; trap : INT
  stty -g > "$notes/settings"
  sh -c 'echo $$ > "$0/pid"; exec "$@"' "$notes" "$@"; code=$?
  while stty -g >> "$notes/settings"; kill -0 "$(cat "$notes/pid")" 2>/dev/null; do
    echo '[stopped]'; read -r line; fg > /dev/null; code=$?
  done
  echo $code > "$notes/code"; printf %s '${ENDED}'; read -r line`;

/** Runs the built CLI in a real pseudo-terminal, and reads it as xterm would. */
export function openTerminal(project, args, { columns = 80, rows = 24, env = {} } = {}) {
  const terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  const notes = scratchDir();
  const note = (name) => readFileSync(join(notes, name), 'utf8').trim();
  const shell = spawn('sh', ['-c', SHELL, 'sh', notes, process.execPath, BIN, ...args], {
    name: env.TERM ?? 'xterm-256color',
    cols: columns,
    rows,
    cwd: project.dir,
    env: { ...project.env, ...env },
  });
  let raw = '';
  let hasEnded = false;
  let textRead: string | undefined;
  const forgetText = () => {
    textRead = undefined;
  };
  shell.onData((text) => {
    raw += text;
    terminal.write(text, forgetText);
  });
  // The shell outlives the command and says when that has ended, since output is lost once the terminal closes.
  const closed = new Promise((resolve) =>
    terminal.parser.registerOscHandler(777, () => {
      hasEnded = true;
      forgetText();
      resolve(undefined);
      return true;
    }),
  );
  const signal = (name) => void process.kill(Number(note('pid')), name);
  onTestFinished(() => {
    if (!hasEnded && isAlive(Number(note('pid')))) signal('SIGKILL');
    shell.kill('SIGKILL');
  });

  const lines = () => {
    const { active } = terminal.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row));
  };
  const session = {
    /** Every byte that the command has written. */
    raw: () => raw.replace(ENDED, ''),
    /** The screen, and what has scrolled off it. */
    text() {
      // Tests poll this, and reading every cell of a large screen is slow.
      textRead ??= lines()
        .map((line) => line.translateToString(true).trimEnd())
        .join('\n')
        .trimEnd();
      return textRead;
    },
    /** The column at which `word` starts, on each line that has it. */
    columnsOf: (word) =>
      lines().flatMap((line) => {
        const column = [...Array(terminal.cols).keys()].find(
          (at) => line.getCell(at).getChars() && line.translateToString(true, at).startsWith(word),
        );
        return column ?? [];
      }),
    /** Whether any line was too long for the terminal. */
    overflows: () => lines().some(({ isWrapped }) => isWrapped),
    sees: (wanted) => expect.poll(session.text).toMatch(wanted),
    type: (keys) => void shell.write(keys),
    /** Waits for `wanted` to show, and then types. */
    async answer(wanted, keys) {
      await session.sees(wanted);
      session.type(keys);
    },
    resize(newColumns, newRows) {
      terminal.resize(newColumns, newRows);
      forgetText();
      shell.resize(newColumns, newRows);
    },
    signal,
    /** Gives the exit code, having checked that the terminal is as a shell expects it. */
    async ended() {
      await closed;
      const settingsKept = new Set(note('settings').split('\n')).size === 1;
      const { bracketedPasteMode, wraparoundMode } = terminal.modes;
      const cursorShows = raw.lastIndexOf(`${ESC}[?25h`) >= raw.lastIndexOf(`${ESC}[?25l`);
      expect({
        settingsKept,
        screen: terminal.buffer.active.type,
        bracketedPasteMode,
        wraparoundMode,
        cursorShows,
      }).toEqual({
        settingsKept: true,
        screen: 'normal',
        bracketedPasteMode: false,
        wraparoundMode: true,
        cursorShows: true,
      });
      // This one would erase the scrollback.
      expect(raw).not.toContain(`${ESC}[3J`);
      return Number(note('code'));
    },
  };
  return session;
}
