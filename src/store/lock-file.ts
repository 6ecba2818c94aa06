import { openFile } from './sqlite/open';

const SQLITE_BUSY = 5;

/**
 * Takes the operating system's lock on a file, which Node cannot do but SQLite can. It ends with the process, however
 * that ends, so a lock is never stale. Returns a function that releases it, or undefined if another process has it.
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
    if ((error as { sqliteCode?: number }).sqliteCode === SQLITE_BUSY) return undefined;
    throw error;
  }
}
