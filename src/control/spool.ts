// Requests that `orgloop hook` could not hand over wait as files, which a daemon takes in.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../base/errors';
import { writeAtomically } from '../base/files';
import { counted } from '../base/text';
import { userFolder } from './directory';
import type { StateFolder } from './state-folder';

export interface SpooledRequest {
  source: string;
  /** They include an `idempotency-key`, so a request that is taken in twice counts once. */
  headers: Record<string, string>;
  body: string;
}

const MOST_WAITING = 10_000;

export function projectSpool(state: StateFolder): string {
  return state.path('spool');
}

/** For a hook command that knows only a port: whichever daemon of this user listens there takes its requests. */
export function portSpool(port: number, env: Readonly<Record<string, string | undefined>>): string {
  return userFolder(env, 'spool', String(port));
}

/** Oldest first. */
export async function spooledFiles(dir: string): Promise<string[]> {
  return (existsSync(dir) ? await readdir(dir) : []).filter((name) => name.endsWith('.json')).sort();
}

export async function addToSpool(dir: string, request: SpooledRequest, now: number): Promise<void> {
  if ((await spooledFiles(dir)).length >= MOST_WAITING) {
    throw new UserError(
      'spool-full',
      `${dir} already holds the limit of ${counted(MOST_WAITING, 'report')} that no daemon has taken`,
      'Start the daemon, or remove the hook with "orgloop hook uninstall".',
    );
  }
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await writeAtomically(join(dir, `${now}-${randomUUID()}.json`), JSON.stringify(request));
}
