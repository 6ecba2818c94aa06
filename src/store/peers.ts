// What a database that several daemons share adds to the contract: who is there, and a way to ask them things.
import type { NodeRecord } from '../graph/records';

/** A daemon, as the database needs to know it. */
export interface Member {
  /** Identifies its machine, folder and port. A daemon that starts there replaces the killed one without waiting. */
  location: string;
  describe(): NodeRecord;
  /** False while it cannot work, so that other daemons should take its tasks. */
  isAble(): boolean;
  /** A task is handed over only between pieces of work. */
  isBusy(task: string): boolean;
  /** Called when it has lost the leases of these tasks, which another daemon may be doing by now. */
  onLost(tasks: readonly string[]): void;
  /** No other daemon will take over its tasks within the next `ms`. */
  onRenewed(ms: number): void;
  /** After each heartbeat, with why it failed if it did. */
  onBeat(error?: unknown): void;
  /** Answers what another daemon sent with `ask`. */
  answer(question: unknown): Promise<unknown>;
}

export interface Reply<Answer> {
  node: NodeRecord;
  /** Absent if it is alive, but did not answer in time. */
  answer?: Answer;
}

export interface Peers {
  join(member: Member): Promise<void>;
  /** Sends a heartbeat now, so that the others see a change in `describe` or `isAble` at once. */
  trigger(): void;
  /** Asks every other daemon, and waits for each until it answers, dies or `timeoutMs` are over. */
  ask<Answer>(question: unknown, timeoutMs: number): Promise<Reply<Answer>[]>;
}
