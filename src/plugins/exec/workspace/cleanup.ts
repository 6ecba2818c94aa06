// Removes the workspaces that are idle or whose key has ended, but never one that holds unpushed work.
import { dirname } from 'node:path';
import type { Cancel } from '../../../base/clock';
import { messageOf } from '../../../base/errors';
import { oneLine } from '../../../base/text';
import type { Finding, PluginContext } from '../../../sdk/plugin';
import { Checkout } from './checkout';
import { Copy } from './copy';
import { folderLocks } from './locks';
import { entriesOf, folderOfActor, readRecord, recordsIn, type WorkspaceRecord, writeRecord } from './records';

const HOUR_MS = 3_600_000;

export class WorkspaceCleanup {
  readonly #context: PluginContext;
  readonly #expireMs: number;
  #cancelTimer: Cancel | undefined;

  constructor(expireMs: number, context: PluginContext) {
    this.#expireMs = expireMs;
    this.#context = context;
  }

  start(): void {
    this.#cancelTimer = this.#context.clock.after(Math.min(this.#expireMs, HOUR_MS), () => this.start());
    void this.#removeIdle();
  }

  stop(): void {
    this.#cancelTimer?.();
  }

  async endKey(key: string): Promise<'removed' | 'kept' | 'none'> {
    const records = (await recordsIn(folderOfActor(this.#context))).filter((record) => record.key === key);
    const removed = await Promise.all(records.map(({ path }) => this.#removeIfPushed(path)));
    if (removed.length === 0) return 'none';
    return removed.every(Boolean) ? 'removed' : 'kept';
  }

  /** The workspaces that stay only because of their unpushed work. */
  async findings(): Promise<Finding[]> {
    // Without a daemon, the name of the actor's folder is not known, so its workspaces are found by its own name.
    const own = folderOfActor(this.#context);
    const findings: Finding[] = [];
    for (const folder of await entriesOf(dirname(own))) {
      for (const record of await recordsIn(folder)) {
        const isOurs = folder === own || record.actor === this.#context.name;
        const work = isOurs && this.#isDue(record) && (await this.#checkoutOf(record).unpushedWork());
        if (!work) continue;
        findings.push({
          category: 'dependency',
          status: 'warning',
          detail: `The workspace of key "${oneLine(record.key, 80)}" is no longer used, but is kept for its ${work}`,
          fix: `Push or discard the work in ${record.path}`,
        });
      }
    }
    return findings;
  }

  #isDue({ path, isOverdue, usedAt }: WorkspaceRecord): boolean {
    return !folderLocks.isBusy(path) && (isOverdue || this.#context.clock.now() - usedAt >= this.#expireMs);
  }

  async #removeIdle(): Promise<void> {
    const warn = (error: unknown): void => this.#context.warn(`A workspace could not be removed: ${messageOf(error)}`);
    for (const { path } of (await recordsIn(folderOfActor(this.#context)).catch(warn)) ?? []) {
      // It may have been used while the ones before it were being removed.
      const record = readRecord(path);
      if (record && this.#isDue(record)) await this.#removeIfPushed(path).catch(warn);
    }
  }

  #removeIfPushed(path: string): Promise<boolean> {
    return folderLocks.run(path, async () => {
      const record = readRecord(path);
      if (!record) return true;
      const checkout = this.#checkoutOf(record);
      const isPushed = (await checkout.unpushedWork()) === undefined;
      await (isPushed ? checkout.remove() : writeRecord({ ...record, isOverdue: true }));
      return isPushed;
    });
  }

  #checkoutOf(record: WorkspaceRecord): Checkout {
    return new Checkout(record, new Copy(record.copy, this.#context));
  }
}
