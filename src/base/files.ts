import { readFileSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { codeOf, UserError } from './errors';
import { decodeText } from './text';

export function readTextIfPresent(path: string): string | undefined {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    if (codeOf(error) === 'EISDIR') throw new UserError('unreadable-file', `${path} is a folder, not a file`);
    throw error;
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
