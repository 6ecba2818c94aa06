import { statSync } from 'node:fs';
import type { Clock } from '../../base/clock';
import type { Database, Parameter, Reader, Signal, Transaction, Writer } from '../database';
import { Connection } from './connection';
import { Scanner } from './scanner';

interface Queued {
  body(sql: Writer): Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const GATHERING = { passes: 8, ms: 6 };
const PAGES_PER_COMPACTION = 512;
/** 32 MB. Reading all of a smaller file takes less time than starting a thread. */
const PAGES_WORTH_A_THREAD = 8192;

const inodeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;

/** The embedded database. One daemon has it to itself, so it holds every lease. */
export class SqliteDatabase implements Database {
  readonly kind = 'sqlite';
  readonly sharesCommits = true;
  readonly clock: Clock;
  readonly #connection: Connection;
  readonly #scanner: Scanner;
  readonly #writer: Writer;
  readonly #isInPlace: () => boolean;
  readonly #listeners: ((signal: Signal) => void)[] = [];
  #queue: Queued[] = [];
  #signals: Signal[] = [];
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(path: string, clock: Clock) {
    const connection = new Connection(path);
    this.clock = clock;
    this.#connection = connection;
    this.#scanner = new Scanner(path);
    const inode = inodeOf(path);
    this.#isInPlace = () => inodeOf(path) === inode;
    this.#writer = {
      all: async (text, ...parameters) => connection.all(text, parameters),
      run: async (text, ...parameters) => connection.run(text, parameters),
      bulk: async (shape, rows) => connection.bulk(shape, rows),
      async allocate(sequence, count) {
        if (count === 0) return [];
        const text = 'UPDATE sequences SET latest = latest + ? WHERE name = ? RETURNING latest';
        const first = (connection.all<{ latest: number }>(text, [count, sequence])[0]?.latest ?? 0) - count + 1;
        return Array.from({ length: count }, (_, index) => first + index);
      },
      // Transactions run one after another here, and no other daemon exists.
      lockKeyOrder: async () => {},
      fence: async () => {},
      announce: (signal) => void this.#signals.push(signal),
    };
  }

  async all<Row>(text: string, ...parameters: Parameter[]): Promise<Row[]> {
    return this.#connection.all(text, parameters);
  }

  async scan<Row>(text: string, ...parameters: Parameter[]): Promise<Row[]> {
    const [size] = this.#connection.all<{ page_count: number }>('PRAGMA page_count', []);
    const isLarge = (size?.page_count ?? 0) > PAGES_WORTH_A_THREAD;
    return isLarge ? this.#scanner.all({ text, parameters }) : this.#connection.all(text, parameters);
  }

  /** All that are asked for within a few passes of the event loop share one commit, and so one sync. */
  readonly transaction: Transaction = (body) =>
    new Promise((resolve, reject) => {
      if (this.#queue.push({ body, resolve, reject } as Queued) === 1) void this.#gather();
    });

  turn<T>(work: (sql: Reader, commit: Transaction) => Promise<T>): Promise<T> {
    const result = this.#lastTurn.then(() => work(this, this.transaction));
    this.#lastTurn = result.catch(() => {});
    return result;
  }

  holds(): boolean {
    return true;
  }

  release(): void {}

  subscribe(listener: (signal: Signal) => void): void {
    this.#listeners.push(listener);
  }

  async compact(): Promise<boolean> {
    const [{ freelist_count: free = 0 } = {}] = await this.all<{ freelist_count: number }>('PRAGMA freelist_count');
    if (free === 0) return false;
    const { native } = this.#connection;
    await this.transaction(async () => native.exec(`PRAGMA incremental_vacuum(${PAGES_PER_COMPACTION})`));
    // The file shrinks at a checkpoint. Left to the next one, that is hundreds of megabytes at once, and a long stall.
    native.exec('PRAGMA wal_checkpoint(PASSIVE)');
    return free > PAGES_PER_COMPACTION;
  }

  async close(): Promise<void> {
    await this.#lastTurn;
    // Afterwards the one file holds everything, so a copy of it is a backup. If this fails, the log still has it all.
    await this.transaction(async () => {})
      .then(() => this.all('PRAGMA wal_checkpoint(TRUNCATE)'))
      .catch(() => {});
    await this.#scanner.close();
    this.#connection.native.close();
  }

  /**
   * Lets the event loop run a few more times before the commit. More requests arrive meanwhile, which doubles how many
   * share a sync on a busy daemon, and costs an idle one microseconds.
   */
  async #gather(): Promise<void> {
    const until = performance.now() + GATHERING.ms;
    let passes = 0;
    do await new Promise(setImmediate);
    while (++passes < GATHERING.passes && performance.now() < until);
    await this.#flush();
  }

  // The bodies wait only for the writer, which never really waits. So the whole transaction runs within one
  // callback of the event loop, and no other code can read what it has not committed.
  async #flush(): Promise<void> {
    const group = this.#queue;
    this.#queue = [];
    const settled: (() => void)[] = [];
    try {
      settled.push(await this.#commit(group));
    } catch (error) {
      // One transaction that throws must not fail those that shared its commit, so each is run again alone.
      for (const one of group) {
        const failed = (reason: unknown) => (): void => one.reject(reason);
        settled.push(group.length === 1 ? failed(error) : await this.#commit([one]).catch(failed));
      }
    }
    for (const settle of settled) settle();
  }

  async #commit(group: readonly Queued[]): Promise<() => void> {
    const signals: Signal[] = [];
    const results: unknown[] = [];
    this.#signals = signals;
    // A file that was deleted while open still takes writes, and loses them all when it is closed.
    if (!this.#isInPlace()) throw new Error('the database file was deleted or moved');
    this.#connection.run('BEGIN IMMEDIATE');
    try {
      for (const { body } of group) results.push(await body(this.#writer));
      this.#connection.run('COMMIT');
    } catch (error) {
      if (this.#connection.native.isTransaction) this.#connection.run('ROLLBACK');
      throw error;
    }
    return () => {
      for (const [index, { resolve }] of group.entries()) resolve(results[index]);
      for (const signal of signals) for (const listener of this.#listeners) listener(signal);
    };
  }
}
