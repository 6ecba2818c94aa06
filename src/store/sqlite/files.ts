// Whole SQLite files: checking one, copying one, and giving a copy its final name.

import { closeSync, fsyncSync, openSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { messageOf } from '../../base/errors';
import { damaged } from './errors';
import { openFile } from './open';

/** Checking takes about a second for each 500 MB, and a restart should be quick. */
const CHECKED_AT_START_BYTES = 64 * 1024 * 1024;

/** Reads every page, and writes none. Undefined if all is well. */
export function findDamage(path: string): string | undefined {
  try {
    const verdict = reading(path, (file) => file.prepare('PRAGMA quick_check(1)').get()?.quick_check);
    return verdict === 'ok' ? undefined : String(verdict).replace(/^\*.*\n/, '');
  } catch (error) {
    return messageOf(error);
  }
}

/** For a daemon that is starting. `wasUsed` tells a file that has been emptied from one that is only just made. */
export function refuseIfDamaged(path: string, wasUsed: boolean): void {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined || size > CHECKED_AT_START_BYTES || !wasUsed) return;
  const damage = size === 0 ? 'it is empty' : findDamage(path);
  if (damage !== undefined) throw damaged(path, damage);
}

/** As of one moment, even while a daemon writes to it. */
export function copyFile(path: string, to: string): void {
  reading(path, (file) => file.prepare('VACUUM INTO ?').run(to));
}

/** Gives a finished draft its name, durably. */
export function publish(draft: string, path: string): void {
  sync(draft);
  renameSync(draft, path);
  if (process.platform !== 'win32') sync(dirname(path));
}

function reading<T>(path: string, read: (file: DatabaseSyncInstance) => T): T {
  const file = openFile(path, { readOnly: true, timeout: 5000 });
  try {
    return read(file);
  } finally {
    file.close();
  }
}

function sync(path: string): void {
  const descriptor = openSync(path, statSync(path).isDirectory() ? 'r' : 'r+');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
