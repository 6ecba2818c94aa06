// Finds the word of a command that names its program. The compiler and the daemon must agree on that word.
import { basename } from 'node:path';

/** `isStarted` tells a file that the system starts from one that an interpreter reads. */
type Replace = (word: string, isStarted: boolean) => string | undefined;

const SHELL = /^(?:sh|bash|dash|zsh)$/;
const INTERPRETER = /^(?:node|tsx|deno|bun|uv|python[\d.]*|ruby|perl|php|pwsh)$/;
/** After one of these comes code, or a module's name, and not a file. */
const INLINE_CODE = /^(?:-[cemp]|--eval|--print)$/;
/** The words at the start of a shell line, as far as the shell takes them just as they are written. */
const PLAIN_START = /^\s*(?:[\w./=@+-]+(?:[ \t]+|(?=[;&|<>\n])|$))*/;

/** A command from a config as a list of words. A string is a line for the shell. */
export function wordsOf(command: string | readonly (string | number)[]): string[] {
  return typeof command === 'string' ? ['/bin/sh', '-c', command] : command.map(String);
}

/**
 * `words`, with the one that names the program's file replaced, unless `replace` gives undefined. That is the first
 * word if it is a path, or the file that a shell or a well-known interpreter is told to run.
 */
export function mapProgram(words: readonly string[], replace: Replace): string[] {
  const [first = ''] = words;
  const isShell = SHELL.test(basename(first));
  const isInterpreter = isShell || INTERPRETER.test(basename(first));
  const position = isInterpreter ? words.findIndex((word, at) => at > 0 && !/^-|^run$/.test(word)) : 0;
  const word = words[position];
  // A bare name is looked up on `PATH`.
  if (word === undefined || (position === 0 && !word.includes('/'))) return [...words];
  const options = words.slice(1, position);
  if (isShell && options.some((option) => /^-[a-z]*c/.test(option)))
    return words.with(position, mapLine(word, replace));
  if (!isShell && options.some((option) => INLINE_CODE.test(option))) return [...words];
  return words.with(position, replace(word, position === 0) ?? word);
}

function mapLine(line: string, replace: Replace): string {
  const start = PLAIN_START.exec(line)?.[0] ?? '';
  const words = start.match(/\S+/g) ?? [];
  const command = words.findIndex((word) => !word.includes('='));
  if (command === -1) return line;
  const mapped = mapProgram(words.slice(command), (word, isStarted) => {
    const path = replace(word, isStarted);
    return path && `'${path.replaceAll("'", "'\\''")}'`;
  });
  const remaining = [...words.slice(0, command), ...mapped];
  return start.replace(/\S+/g, () => remaining.shift() as string) + line.slice(start.length);
}
