// Backs up, restores and moves the store. These work on its files and database, so they run on the daemon's machine.

import { existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { sleep } from '../../base/clock';
import { UserError } from '../../base/errors';
import type { AppliedState, ControlApi } from '../../control/api';
import { controlClient } from '../../control/client';
import type { StateFolder } from '../../control/state-folder';
import { type AuditEntry, newAuditEntry } from '../../graph/audit';
import { type Contents, moveToPostgres, restoreBackup, writeBackup } from '../../store/backups';
import { kindAt } from '../../store/location';
import { lockFile } from '../../store/lock-file';
import { StagedBackup } from '../../store/staged-backup';
import { openStore } from '../../store/store';
import { claimsOf } from '../apply/authorship';
import { findDaemon, remoteEndpoint } from '../daemon/connect';
import { isRunning } from '../daemon/stop';
import type { Host } from '../host';
import { findPlace } from '../project/place';
import { hasStore, storedState, storeLocation } from './records';

export interface BackedUp extends Contents {
  file: string;
  bytes: number;
}

export interface Restored extends Contents {
  /** The running daemon has carried on from the backup. */
  resumed: boolean;
  /** Where the SQLite database that it replaced is now. */
  replaced?: string;
  /** The backup has secrets that were written in the YAML, and this state folder has no key to them. */
  lacksKey: boolean;
  /** The backup has tokens, and nothing on this machine tells whether any has been revoked since. */
  uncheckedTokens: boolean;
}

export interface Migrated extends Contents {
  to: string;
}

const RESUME = { timeoutMs: 120_000, lookEveryMs: 50 };

export async function backUpState(host: Host, name: string, overwrite: boolean): Promise<BackedUp> {
  await checkTarget(host);
  if (!hasStore(host))
    throw new UserError('nothing-applied', 'Nothing has been applied here, so there is nothing to back up');
  const file = resolve(host.cwd, name);
  const location = storeLocation(host);
  if (!existsSync(dirname(file))) throw new UserError('no-folder', `${dirname(file)} does not exist`);
  if (file.startsWith(location.path)) throw new UserError('file-exists', `${name} is one of the database's own names`);
  if (existsSync(file) && !overwrite)
    throw new UserError('file-exists', `${name} exists already`, 'Pass --force to replace it.');
  return { ...(await writeBackup(location, file)), file, bytes: statSync(file).size };
}

export async function restoreState(
  host: Host,
  name: string,
  approve: (contents: Contents) => Promise<void>,
): Promise<Restored> {
  const file = resolve(host.cwd, name);
  const location = storeLocation(host);
  const { state } = findPlace(host);
  await checkTarget(host);
  if (!existsSync(file))
    throw new UserError('bad-backup', `${name} does not exist`, 'Make one with "orgloop state backup FILE".');
  state.create();
  const earlier = (): AuditEntry[] => state.readAuditEntries();
  const ownKey = state.readFingerprintKey();
  const { contents, isKnown, staged } = await restoreBackup(location, file, earlier, ownKey, async (found) => {
    refuseOtherEnvironment(findPlace(host).environment, found);
    await approve(found);
    return newAuditEntry(host.clock.now(), 'restore', claimsOf(host), { file, serial: found.serial });
  });
  const result = {
    ...contents,
    resumed: false,
    uncheckedTokens: !isKnown && contents.tokens > 0,
    lacksKey: contents.literals > 0 && !existsSync(state.path('literals.key')),
  };
  if (!staged) return copyState(host).then(() => result);

  const replaced = staged.replacedPath;
  try {
    const daemon = await findDaemon(host);
    if (daemon) await restart(host, daemon, state);
    else
      await whileStopped(state, async () => {
        await staged.putInPlace();
        await copyState(host);
      });
    return { ...result, replaced, resumed: daemon !== undefined };
  } finally {
    // A staged backup that was not used is removed, or it would replace the database at some later start.
    staged.discard();
  }
}

export async function migrateState(host: Host, to: string | undefined): Promise<Migrated> {
  const { path, url = to } = storeLocation(host);
  const { state } = findPlace(host);
  refuseRemote(host);
  if (url === undefined) throw new UserError('usage', 'Name the database with --to, or set ORGLOOP_STORE');
  if (!existsSync(path)) throw new UserError('nothing-applied', `There is no SQLite database at ${path} to move`);
  const entry = newAuditEntry(host.clock.now(), 'migrate', claimsOf(host), {});
  return whileStopped(state, () => moveToPostgres(path, to ?? url, entry));
}

/** The daemon would resume the backup's wiring, with that environment's secrets, and send its queued wakes again. */
function refuseOtherEnvironment(own: string | undefined, { environment }: Contents): void {
  if (own === undefined || environment === undefined || environment === own) return;
  throw new UserError('other-daemon', `This is a backup of ${environment}, not of ${own}`, 'Nothing was changed.');
}

function refuseRemote(host: Host): void {
  if (remoteEndpoint(host)) throw new UserError('local-only', "Run this on the daemon's machine, without ORGLOOP_URL");
}

/** Refuses if this command and the running daemon would not mean the same database. */
async function checkTarget(host: Host): Promise<void> {
  refuseRemote(host);
  const uses = (await (await findDaemon(host))?.status())?.store;
  const named = kindAt(storeLocation(host));
  if (uses === undefined || uses === named) return;
  throw new UserError(
    'other-store',
    `The daemon's store is ${uses}, but with ORGLOOP_STORE as it is here this command would use ${named}`,
    'Give this command the same ORGLOOP_STORE as the daemon.',
  );
}

async function whileStopped<T>(state: StateFolder, work: () => Promise<T>): Promise<T> {
  const unlock = lockFile(state.path('daemon.lock'));
  if (!unlock) throw new UserError('already-running', 'The daemon is running', 'Stop it first, with "orgloop stop".');
  return work().finally(unlock);
}

/** A daemon that finds a staged backup when it has stopped starts again, in the same process. */
async function restart({ clock }: Host, daemon: ControlApi, state: StateFolder): Promise<void> {
  const before = state.readDaemon();
  // The backup replaces the wakes of whatever runs now, so waiting for those runs would gain nothing.
  await daemon.stop({ now: true });
  for (
    const deadline = clock.now() + RESUME.timeoutMs;
    clock.now() < deadline;
    await sleep(clock, RESUME.lookEveryMs)
  ) {
    const record = state.readDaemon();
    if (record && record.token !== before?.token) return void (await controlClient(record).state());
    if (!before || !isRunning(before.pid)) break;
  }
  const outcome = new StagedBackup(state.database).exists
    ? 'The backup was not restored: the'
    : 'The backup is restored, but the';
  throw new UserError('not-resumed', `${outcome} daemon did not come back`, '"orgloop start --resume" says why.');
}

/** Brings the state folder's copies up to the store, as a daemon does when it starts. */
async function copyState(host: Host): Promise<void> {
  const { state } = findPlace(host);
  const { revisions, database } = await openStore(storeLocation(host), host.clock);
  const { fingerprintKey } = await revisions.identity().finally(() => database.close());
  await state.writeFingerprintKey(fingerprintKey);
  await state.writeState((await storedState(host)) as AppliedState);
}
