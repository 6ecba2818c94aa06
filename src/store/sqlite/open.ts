import { DatabaseSync, type DatabaseSyncInstance, type DatabaseSyncOptions } from '@photostructure/sqlite';
import { UserError } from '../../base/errors';

/** SQLite has room for 512 bytes, the suffix of its journal included, and past that only says "unable to open". */
const LONGEST_PATH = 504;

export function openFile(path: string, options: DatabaseSyncOptions): DatabaseSyncInstance {
  if (Buffer.byteLength(path) <= LONGEST_PATH) return new DatabaseSync(path, options);
  throw new UserError(
    'path-too-long',
    `SQLite cannot open a path of more than ${LONGEST_PATH} bytes: ${path}`,
    'Use a shorter one. ORGLOOP_STATE_DIR moves the state folder out of the project.',
  );
}
