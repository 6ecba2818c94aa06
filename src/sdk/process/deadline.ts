// A daemon in a cluster may run an actor's programs only while it holds its lease. A daemon that is frozen cannot end
// them itself, so a second process does that once the deadline has passed without being renewed.

import type { Socket } from 'node:net';
import type { Subprocess } from 'execa';
import { bundledFile } from '../../base/bundle';
import { machineTime } from '../../base/clock';
import { distinct } from '../../base/collections';
import { execa } from '../../base/execa';

/** One line of what `end-at-deadline.entry.ts` reads. Each replaces the one before. */
export interface Deadline {
  /** As `machineTime` gives it. */
  at: number;
  /** The pids of the programs to end then, each with all that it has started. */
  roots: number[];
}

let deadlineAt: number | undefined;
let watchdog: Subprocess | undefined;
/** `overran` says whether a deadline has passed while it ran. A plugin's process is here once for each of its attempts. */
const programs = new Set<{ root: number; overran: boolean }>();

/** From now on, tied programs are ended in `ms`, unless this is called again before then. */
export function endTiedProgramsIn(ms: number): void {
  noteOverrun();
  deadlineAt = machineTime() + ms;
  if (programs.size > 0) tellWatchdog();
}

/** Returns a function to call when the program's work has ended, which says whether a deadline passed while it ran. */
export function holdToDeadline(root: number): () => boolean {
  const program = { root, overran: false };
  programs.add(program);
  tellWatchdog();
  return () => {
    noteOverrun();
    programs.delete(program);
    tellWatchdog();
    return program.overran;
  };
}

function noteOverrun(): void {
  if (deadlineAt === undefined || machineTime() < deadlineAt) return;
  for (const program of programs) program.overran = true;
}

function tellWatchdog(): void {
  if (deadlineAt === undefined) return;
  const deadline: Deadline = { at: deadlineAt, roots: distinct(Array.from(programs, ({ root }) => root)) };
  watchdog ??= startWatchdog();
  watchdog.stdin?.write(`${JSON.stringify(deadline)}\n`);
}

function startWatchdog(): Subprocess {
  // In a group of its own, so that a signal which freezes the daemon's whole group leaves it running.
  const child = execa()(process.execPath, [bundledFile('end-at-deadline.cjs')], {
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.on('exit', () => {
    watchdog = undefined;
  });
  // It exits when its input closes, so this process need not wait for it.
  child.unref();
  (child.stdin as Socket).unref();
  return child;
}
