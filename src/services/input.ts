import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { codeOf, messageOf, UserError } from '../base/errors';
import { parseJson } from '../base/json';
import { LIMITS } from '../base/limits';
import { decodeText, oneLine } from '../base/text';
import { formatSize } from '../base/units';
import type { Host } from './host';

/** The JSON in a file, or on standard input for `-` or no file. Undefined if there is nothing. */
export async function readInput({ cwd }: Host, file: string | undefined): Promise<unknown> {
  if (file === undefined && process.stdin.isTTY) return undefined;
  const isStdin = file === undefined || file === '-';
  const name = isStdin ? 'Standard input' : file;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (isStdin
      ? process.stdin
      : createReadStream(resolve(cwd, file))) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > LIMITS.bodyBytes) throw new Error(`it is larger than the limit of ${formatSize(LIMITS.bodyBytes)}`);
      chunks.push(chunk);
    }
    const text = decodeText(Buffer.concat(chunks));
    if (text.includes('\0')) throw new Error('it is not UTF-8 text; if it was saved as UTF-16, save it as UTF-8');
    return text.trim() === '' && isStdin ? undefined : parseJson(text);
  } catch (error) {
    const why = codeOf(error) === 'ENOENT' ? 'there is no such file' : oneLine(messageOf(error));
    throw new UserError('bad-input', `${name} cannot be read as JSON: ${why}`);
  }
}
