// What a database that several daemons share adds to the contract: who is there, and a way to ask them things.
import type { NodeRecord } from '../graph/records';

/** A daemon, as the database needs to know it. */
export interface Member {
  /** The same at each start in one place, so that a daemon that was killed need not be waited for. */
  seat: string;
  describe(): NodeRecord;
  /** False while its tasks are better done by others. */
  isAble(): boolean;
  /** A task is handed over only between pieces of work. */
  isBusy(task: string): boolean;
  /** Another daemon may be doing these by now. */
  onLost(tasks: readonly string[]): void;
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
  /** Has the member's answers read again at once. */
  poke(): void;
  /** Asks every other daemon, and waits for each until it answers, dies or `patienceMs` are over. */
  ask<Answer>(question: unknown, patienceMs: number): Promise<Reply<Answer>[]>;
}
