import { type Key, useInput } from 'ink';
import { useRef, useState } from 'react';

/** One key: a character, or a name such as `enter`. Or, under the name `paste`, all of a paste. */
export interface Press {
  name: string;
  /** The text that the key would type into a field. */
  text: string;
}

const NAMED: [keyof Key, string][] = [
  ['upArrow', 'up'],
  ['downArrow', 'down'],
  ['leftArrow', 'left'],
  ['rightArrow', 'right'],
  ['pageUp', 'page up'],
  ['pageDown', 'page down'],
  ['home', 'home'],
  ['end', 'end'],
  ['escape', 'escape'],
];
const CONTROLS: Record<string, string> = {
  '\r': 'enter',
  '\n': 'enter',
  '\t': 'tab',
  '\b': 'backspace',
  '\x7f': 'backspace',
  '\x04': 'escape',
  '\x15': 'clear',
};
const PASTE = { begins: '[200~', ends: '[201~' };

/** State that keys change. Ink hands over keys that came together as one text; here each builds on the one before. */
export function useKeys<State>(initial: State, onPress: (state: State, press: Press) => State): State {
  const [shown, show] = useState(initial);
  const latest = useRef(initial);
  const pasted = useRef<string>(undefined);
  useInput((input, key) => {
    let presses: Press[] = [];
    if (input === PASTE.begins) pasted.current = '';
    else if (pasted.current === undefined) presses = pressesIn(input, key);
    else if (input !== PASTE.ends) pasted.current += charactersOf(input, key);
    else [presses, pasted.current] = [[{ name: 'paste', text: pasted.current.replace(/\r\n?/g, '\n') }], undefined];
    latest.current = presses.reduce(onPress, latest.current);
    show(latest.current);
  });
  return shown;
}

/** Ink turns a lone control character into a letter with `ctrl` set. This gives the character back. */
function charactersOf(input: string, key: Key): string {
  if (key.tab) return '\t';
  if (key.backspace || key.delete) return '\b';
  return key.ctrl && input.length === 1 ? String.fromCharCode(input.charCodeAt(0) % 32) : input;
}

function pressesIn(input: string, key: Key): Press[] {
  const [, name] = NAMED.find(([flag]) => key[flag]) ?? [];
  if (name !== undefined || key.meta) return [{ name: name ?? 'other', text: '' }];
  // Ink sees a Ctrl-C only when it comes alone.
  if (input.includes('\x03')) process.kill(process.pid, 'SIGINT');
  // The signal goes to the whole process group, as the terminal itself would send it.
  if (charactersOf(input, key).includes('\x1a')) process.kill(0, 'SIGTSTP');
  return [...charactersOf(input, key)].map((each) => ({
    name: CONTROLS[each] ?? each,
    text: each < ' ' || each === '\x7f' ? '' : each,
  }));
}

/** Where a movement key takes a cursor among `count` rows. Any other key leaves it. */
export function moved(at: number, count: number, page: number, { name }: Press): number {
  const steps: Record<string, number> = {
    up: -1,
    k: -1,
    down: 1,
    j: 1,
    'page up': -page,
    'page down': page,
    home: -count,
    g: -count,
    end: count,
    G: count,
  };
  return Math.max(0, Math.min(count - 1, at + (steps[name] ?? 0)));
}

export function edited(text: string, press: Press): string {
  if (press.name === 'backspace') return [...text].slice(0, -1).join('');
  return press.name === 'clear' ? '' : text + press.text;
}
