import { existsSync, readdirSync, readFileSync } from 'node:fs';
import type { Subprocess } from 'execa';
import { bundledFile } from '../../base/bundle';
import { execa } from '../../base/execa';

/**
 * A shell script that waits for its input to close, which happens only when this process dies. It then freezes the
 * child's group at once, so that no more work is done there while `kill-tree.entry.ts` starts and finds the rest of the
 * tree. A shell waits in a fraction of the memory that Node would.
 */
const WATCHDOG = 'read -r line; kill -s STOP -- "-$0"; "$@" "$0"; kill -s KILL -- "-$0"';

const running = new Set<ProcessTree>();

// Each child leads its own process group, so nothing else would end it when this process exits.
process.on('exit', () => {
  for (const tree of running) tree.signal('SIGKILL');
});

/** A child that leads its own process group, and everything that it starts. */
export class ProcessTree {
  static readonly needsOwnGroup = process.platform !== 'win32';
  readonly #root: number;
  /** Kept between signals, since a process whose parent has died can no longer be traced to the root. */
  readonly #members: Set<number>;
  #watchdog: Subprocess | undefined;

  constructor(root: number) {
    this.#root = root;
    this.#members = new Set([root]);
    running.add(this);
  }

  /** Ends the tree even if this process is killed outright. Windows does that by itself. */
  tieToThisProcess(): void {
    if (!ProcessTree.needsOwnGroup) return;
    const args = ['-c', WATCHDOG, String(this.#root), process.execPath, bundledFile('kill-tree.cjs')];
    // A failure to start is ignored: a system without a shell is a container, whose processes all end with its first.
    this.#watchdog = execa()('/bin/sh', args, { env: {}, detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  }

  /** Reaches the group and, where `/proc` lists them, descendants that have left it, as `timeout` and `setsid` do. */
  signal(signal: NodeJS.Signals): void {
    const processes = listProcesses();
    // A set's loop also visits what is added along the way.
    for (const member of this.#members) {
      for (const { pid, parent, session } of processes) {
        if (parent === member || session === member) this.#members.add(pid);
      }
    }
    this.signalGroup(signal);
    for (const { pid, group } of processes) if (group !== this.#root && this.#members.has(pid)) send(pid, signal);
  }

  signalGroup(signal: NodeJS.Signals): void {
    send(ProcessTree.needsOwnGroup ? -this.#root : this.#root, signal);
  }

  /** Stops watching the tree, once its root has exited. */
  release(): void {
    running.delete(this);
    this.#watchdog?.kill('SIGKILL');
  }
}

/** For a watchdog, which ends a tree that another process started. */
export function killTree(root: number): void {
  const tree = new ProcessTree(root);
  tree.signal('SIGKILL');
  tree.release();
}

function send(target: number, signal: NodeJS.Signals): void {
  try {
    process.kill(target, signal);
  } catch {
    // It has already gone.
  }
}

function listProcesses(): { pid: number; parent?: number; group?: number; session?: number }[] {
  const pids = existsSync('/proc/self/stat') ? readdirSync('/proc').map(Number).filter(Boolean) : [];
  return pids.flatMap((pid) => {
    try {
      // The name, in brackets, may itself hold spaces and brackets.
      const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
      const fields = stat.slice(stat.lastIndexOf(')') + 2);
      const [, parent, group, session] = fields.split(' ', 4).map(Number);
      return [{ pid, parent, group, session }];
    } catch {
      return []; // It ended while we were looking.
    }
  });
}
