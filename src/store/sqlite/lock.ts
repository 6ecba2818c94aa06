import { messageOf } from '../../base/errors';
import { openFile } from './open';

/**
 * Takes the operating system's lock on a file, which Node cannot do but SQLite can. It ends with the process, however
 * that ends, so there is no stale lock to judge. Returns how to let go, or undefined if another process has it.
 */
export function lockFile(path: string): (() => void) | undefined {
  // Long enough to outwait a command that only tests the lock.
  const holder = openFile(path, { timeout: 100 });
  // A write transaction that is never committed: only one process can have that.
  try {
    holder.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
    return () => holder.close();
  } catch (error) {
    holder.close();
    if (/locked|busy/.test(messageOf(error))) return undefined;
    throw error;
  }
}
