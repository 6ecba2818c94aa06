import { spawn } from 'node:child_process';
import { join } from 'node:path';
import xterm from '@xterm/headless';
import { expect, onTestFinished } from 'vitest';
import { BIN } from './project';

export const ESC = '\u001b';
export const KEYS = {
  up: `${ESC}[A`,
  down: `${ESC}[B`,
  enter: '\r',
  escape: ESC,
  tab: '\t',
  backspace: '\x7f',
  ctrlC: '\x03',
};
export const pasted = (text) => `${ESC}[200~${text}${ESC}[201~`;

/** Runs the built CLI in a real pseudo-terminal, which Python opens since Node cannot, and reads it as xterm would. */
export function openTerminal(project, args, { columns = 80, rows = 24, env = {} } = {}) {
  const terminal = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  const command = [join(import.meta.dirname, 'terminal.py'), columns, rows, process.execPath, BIN, ...args];
  const bridge = spawn('python3', command.map(String), {
    cwd: project.dir,
    env: { ...project.env, TERM: 'xterm-256color', ...env },
    stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
  });
  let [raw, report] = ['', ''];
  bridge.stdout.setEncoding('utf8').on('data', (text) => {
    raw += text;
    terminal.write(text);
  });
  bridge.stdio[3].on('data', (text) => {
    report += text;
  });
  const closed = new Promise((resolve, reject) =>
    bridge.on('close', () => terminal.write('', resolve)).on('error', reject),
  );
  onTestFinished(() => {
    bridge.stdin.on('error', () => {}).end();
    return closed;
  });

  const lines = () => {
    const { active } = terminal.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row));
  };
  const session = {
    /** Every byte that the command has written. */
    raw: () => raw,
    /** The screen, and what has scrolled off it. */
    text: () =>
      lines()
        .map((line) => line.translateToString(true).trimEnd())
        .join('\n')
        .trimEnd(),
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
    type: (keys) => void bridge.stdin.write(keys),
    /** Waits for `wanted` to show, and then types. */
    async answer(wanted, keys) {
      await session.sees(wanted);
      session.type(keys);
    },
    resize(newColumns, newRows) {
      terminal.resize(newColumns, newRows);
      bridge.stdio[3].write(`${newColumns} ${newRows}\n`);
    },
    signal: (name) => void bridge.stdio[3].write(`${name}\n`),
    /** Gives the exit code, having checked that the terminal is as a shell expects it. */
    async ended() {
      await closed;
      const { code, settingsKept } = JSON.parse(report);
      const { bracketedPasteMode, wraparoundMode } = terminal.modes;
      const cursorShows = raw.lastIndexOf(`${ESC}[?25h`) >= raw.lastIndexOf(`${ESC}[?25l`);
      expect({
        settingsKept,
        screen: terminal.buffer.active.type,
        bracketedPasteMode,
        wraparoundMode,
        cursorShows,
      }).toEqual({
        ...{ settingsKept: true, screen: 'normal', bracketedPasteMode: false, wraparoundMode: true, cursorShows: true },
      });
      // This one would erase the scrollback.
      expect(raw).not.toContain(`${ESC}[3J`);
      return code;
    },
  };
  return session;
}
