import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { codeOf, UserError } from './errors';
import { LIMITS } from './limits';
import { decodeText } from './text';
import { formatSize } from './units';

export function readTextIfPresent(path: string, limit: number = LIMITS.otherFileBytes): string | undefined {
  try {
    return decodeText(readWithin(path, limit));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    if (codeOf(error) === 'EISDIR') throw new UserError('unreadable-file', `${path} is a folder, not a file`);
    throw error;
  }
}

/** Stops reading at the limit, since a pipe or a device does not tell its size, and may never end. */
function readWithin(path: string, limit: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const { size } = fstatSync(descriptor);
    const bytes = Buffer.allocUnsafe(size > limit ? 0 : (size || limit) + 1);
    for (let length = 0; length < bytes.length; ) {
      const read = readSync(descriptor, bytes, length, bytes.length - length, null);
      length += read;
      if (read === 0 || (size > 0 && length >= size)) return bytes.subarray(0, length);
    }
    throw new UserError('too-large', `${path} is larger than the limit of ${formatSize(limit)}`);
  } finally {
    closeSync(descriptor);
  }
}

/** Replaces a file so that a reader, or a crash, finds either all of the old content or all of the new. */
export async function writeAtomically(path: string, content: string | Uint8Array, mode = 0o600): Promise<void> {
  const draft = `${path}.${process.pid}.tmp`;
  const file = await open(draft, 'w', mode);
  try {
    await file.writeFile(content);
    await file.sync();
  } finally {
    await file.close();
  }
  await rename(draft, path);
}
