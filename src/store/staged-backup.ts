// A database file cannot be replaced while a daemon has it open, so a restored backup waits beside it until none has.
import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { publish } from './sqlite/files';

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
  putInPlace(): void {
    if (!this.exists) return;
    const replaced = this.#pathOfReplaced();
    for (const suffix of ['-wal', '-shm', '-journal', '']) {
      if (existsSync(this.#databasePath + suffix)) renameSync(this.#databasePath + suffix, replaced + suffix);
    }
    publish(this.path, this.#databasePath);
  }

  discard(): void {
    rmSync(this.path, { force: true });
  }

  #pathOfReplaced(): string {
    return `${this.#databasePath}.replaced-${statSync(this.path).mtime.toISOString().replace(/\W/g, '')}`;
  }
}
