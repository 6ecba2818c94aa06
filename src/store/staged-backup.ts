// A database file cannot be replaced while a daemon has it open, so a restored backup waits beside it until none has.

import { existsSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { systemClock } from '../base/clock';
import { carryOver } from './carry-over';
import { UnusableFile } from './sqlite/errors';
import { findDamage, publish } from './sqlite/files';

/** The backup, if there is one, that waits to replace the database file at `databasePath`. */
export class StagedBackup {
  readonly path: string;
  readonly #databasePath: string;

  constructor(databasePath: string) {
    this.path = `${databasePath}.restored`;
    this.#databasePath = databasePath;
  }

  get exists(): boolean {
    return existsSync(this.path);
  }

  /** Where the present database will be kept once the backup has replaced it. Undefined if there is none. */
  get replacedPath(): string | undefined {
    return existsSync(this.#databasePath) ? this.#pathOfReplaced() : undefined;
  }

  /** Call it with the state folder's lock held. After a crash at any point, calling it again finishes the job. */
  async putInPlace(): Promise<void> {
    if (!this.exists) return;
    if (existsSync(this.#databasePath)) await this.#carryOver();
    const replaced = this.#pathOfReplaced();
    for (const suffix of ['-wal', '-shm', '-journal', '']) {
      if (existsSync(this.#databasePath + suffix)) renameSync(this.#databasePath + suffix, replaced + suffix);
    }
    publish(this.path, this.#databasePath);
  }

  discard(): void {
    for (const suffix of ['', '-wal', '-shm']) rmSync(this.path + suffix, { force: true });
  }

  /** This is done last, when no daemon can add an entry or revoke a token any more. */
  async #carryOver(): Promise<void> {
    const { SqliteDatabase } = await import('./sqlite/database');
    const { mtime } = statSync(this.path);
    const backup = new SqliteDatabase(this.path, systemClock);
    try {
      const present = new SqliteDatabase(this.#databasePath, systemClock);
      await carryOver(present, backup).finally(() => present.close());
    } catch (error) {
      // A damaged database is the usual reason for a restore. The state folder's copy of the audit trail stands in.
      if (findDamage(this.#databasePath) === undefined && !(error instanceof UnusableFile)) throw error;
    } finally {
      await backup.close();
      // The time is part of `replacedPath`.
      utimesSync(this.path, mtime, mtime);
    }
  }

  #pathOfReplaced(): string {
    return `${this.#databasePath}.replaced-${statSync(this.path).mtime.toISOString().replace(/\W/g, '')}`;
  }
}
