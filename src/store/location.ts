// Where a store is. This file loads no database driver, so every command may import it.
import { existsSync } from 'node:fs';

export interface StoreLocation {
  /** The SQLite file. */
  path: string;
  /** `ORGLOOP_STORE`, which names another database to use instead. */
  url?: string;
  /** With `url`: how long a daemon may be silent before the others take over its work. */
  leaseMs?: number;
}

/** The `kind` of the database that is opened at that location. */
export function kindAt({ url }: StoreLocation): string {
  return url === undefined ? 'sqlite' : 'postgres';
}

/** False if opening the store would create an empty file. A server is not asked, so it always counts. */
export function storeExists({ path, url }: StoreLocation): boolean {
  return url !== undefined || existsSync(path);
}
