import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const open = new Set();
process.on('exit', () => {
  for (const scope of open) scope.close();
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

/** Owns the processes, servers and folders of a workload or a group, and ends them however the run ends. */
export class Scope {
  #cleanups = [];
  #made = new Map();

  constructor() {
    open.add(this);
  }

  /** `cleanup` is not waited for, since it may run as the process exits. */
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  folder() {
    const dir = mkdtempSync(join(tmpdir(), 'orgloop-bench-'));
    this.defer(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
    return dir;
  }

  /** What `make(this)` gave the first time that it was asked for. */
  once(make) {
    if (!this.#made.has(make)) this.#made.set(make, make(this));
    return this.#made.get(make);
  }

  close() {
    open.delete(this);
    for (const cleanup of this.#cleanups.splice(0).reverse()) cleanup();
  }
}

export async function inScope(work) {
  const scope = new Scope();
  try {
    return await work(scope);
  } finally {
    scope.close();
  }
}
