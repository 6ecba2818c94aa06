import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { parseJsonFile } from '../../base/json-file';
import { LIMITS } from '../../base/limits';
import { decodeText, oneLine } from '../../base/text';
import { formatSize } from '../../base/units';
import type { Host } from '../host';

/** The JSON in a file, or on standard input for `-` or no file. Undefined if there is nothing. */
export async function readInput({ cwd }: Host, file: string | undefined): Promise<unknown> {
  if (file === undefined && process.stdin.isTTY) return undefined;
  const isStdin = file === undefined || file === '-';
  const name = isStdin ? 'Standard input' : file;
  const chunks: Buffer[] = [];
  let size = 0;
  let text: string;
  try {
    for await (const chunk of (isStdin
      ? process.stdin
      : createReadStream(resolve(cwd, file))) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > LIMITS.bodyBytes) throw new Error(`it is larger than the limit of ${formatSize(LIMITS.bodyBytes)}`);
      chunks.push(chunk);
    }
    const bytes = Buffer.concat(chunks);
    if (!isUtf8(bytes) || bytes.includes(0)) throw new Error('it is not UTF-8 text; save it with the encoding UTF-8');
    text = decodeText(bytes);
  } catch (error) {
    const why = codeOf(error) === 'ENOENT' ? 'there is no such file' : oneLine(messageOf(error));
    throw new UserError('bad-input', `${name} cannot be read as JSON: ${why}`);
  }
  return text.trim() === '' && isStdin ? undefined : parseJsonFile(text, name);
}
