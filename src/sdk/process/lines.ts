import type { Readable } from 'node:stream';

const LONGEST_LINE = 16 * 1024 ** 2;

/** Unlike `readline`, this does not grow without bound when a program never ends its line. */
export function readLines(stream: Readable | null, onLine: (line: string) => void): void {
  const decoder = new TextDecoder();
  let unfinished = '';
  const finish = (line: string): void => {
    if (line !== '' && line.length <= LONGEST_LINE) onLine(line);
    unfinished = '';
  };
  stream?.on('data', (chunk: Buffer) => {
    const pieces = decoder.decode(chunk, { stream: true }).split('\n');
    const rest = pieces.pop() ?? '';
    for (const piece of pieces) finish(unfinished + piece);
    if (unfinished.length <= LONGEST_LINE) unfinished += rest;
  });
  stream?.on('end', () => finish(unfinished));
}
