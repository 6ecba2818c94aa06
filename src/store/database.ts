// The contract between the store and a database. The store's SQL is written once, in what SQLite and PostgreSQL
// share; a database adds bulk writes, and whatever it takes for several daemons to work together.
import type { Clock } from '../base/clock';
import type { Uid } from '../graph/revision';
import type { Peers } from './peers';

export type Value = string | number | null;
/** Parameters are `?`. A list goes with `IN ?` or `NOT IN ?`, or with `FROM TEXTS(?)`, which has one column, `value`. */
export type Parameter = Value | readonly string[] | readonly number[];

/** The shape of a bulk write. Make each one once: a database keeps its statement by identity. */
export interface Bulk {
  table: string;
  columns: readonly string[];
  /** How many of the first columns identify a row. */
  keyLength: number;
  /** `update` changes only rows that exist; `keep` and `replace` say what an insert does to one that does. */
  mode: 'insert' | 'keep' | 'replace' | 'update';
}

/** Tells every daemon, once the transaction has committed, that there is something to look at. */
export type Signal =
  | { topic: 'routing' }
  /** No `actors` means any. */
  | { topic: 'wakes'; actors?: Uid[] }
  | { topic: 'revision' }
  | { topic: 'pauses' }
  /** What `holds` answers may have changed. */
  | { topic: 'leases' };

export interface Reader {
  all<Row>(text: string, ...parameters: Parameter[]): Promise<Row[]>;
}

export interface Writer extends Reader {
  /** Returns how many rows it changed. */
  run(text: string, ...parameters: Parameter[]): Promise<number>;
  bulk(shape: Bulk, rows: readonly Value[][]): Promise<void>;
  /** Numbers that no committed row has had, in rising order. */
  allocate(sequence: 'events' | 'wakes' | 'views', count: number): Promise<number[]>;
  /** Waits for any other transaction that has called this to end, so that what follows sees its changes. */
  lockKeyOrder(): Promise<void>;
  /** Fails the transaction with `LeaseLost` unless this daemon holds `task`, and will until it ends. */
  fence(task: string): Promise<void>;
  announce(signal: Signal): void;
}

/** The body may be run again after a rollback, and must wait for nothing but the writer. */
export type Transaction = <T>(body: (sql: Writer) => Promise<T>) => Promise<T>;

export interface Database extends Reader {
  /** A label for `status`. What the daemon does depends on the members below, and never on this. */
  readonly kind: string;
  /** Whether transactions that are asked for at about the same time share one commit. */
  readonly sharesCommits: boolean;
  /** The time that every daemon on this database agrees on. */
  readonly clock: Clock;
  /** The other daemons, where there can be any. */
  readonly peers?: Peers;
  /** As `all`, for a query whose time grows with the store. The daemon keeps serving meanwhile. */
  scan: Reader['all'];
  /** Resolves once the commit is on disk. */
  transaction: Transaction;
  /**
   * Runs `work` while no other turn runs, on any daemon. It may call `commit` once, as its last use of the database,
   * and is run again if that meets a deadlock.
   */
  turn<T>(work: (sql: Reader, commit: Transaction) => Promise<T>): Promise<T>;
  /** Offers to do `task`, which only one daemon does at a time, and says whether it is this one's now. */
  holds(task: string): boolean;
  /** Withdraws that offer. */
  release(task: string): void;
  subscribe(listener: (signal: Signal) => void): void;
  /** Gives a little of the space that deletions freed back to the disk. False when there is no more. */
  compact(): Promise<boolean>;
  close(): Promise<void>;
}

/** Another daemon has taken over the task, so this one's work on it is void. */
export class LeaseLost extends Error {
  override readonly name = 'LeaseLost';
}

export function bulk(mode: Bulk['mode'], table: string, columns: string, keyLength = 1): Bulk {
  return { mode, table, columns: columns.split(/,\s*/), keyLength };
}

/** The `ON CONFLICT` clause of a bulk insert. */
export function conflictClause({ mode, columns, keyLength }: Bulk): string {
  if (mode === 'insert') return '';
  const changes = columns.slice(keyLength).map((column) => `${column} = excluded.${column}`);
  const action = mode === 'keep' ? 'NOTHING' : `UPDATE SET ${changes.join(', ')}`;
  return `ON CONFLICT (${columns.slice(0, keyLength).join(', ')}) DO ${action}`;
}

/** A `WHERE` clause under construction. */
export class Where {
  readonly parameters: Parameter[] = [];
  readonly #tests: string[] = [];

  /** Adds `test`, unless one of its parameters is undefined. */
  and(test: string, ...parameters: (Parameter | undefined)[]): this {
    if (parameters.includes(undefined)) return this;
    this.#tests.push(test);
    this.parameters.push(...(parameters as Parameter[]));
    return this;
  }

  /** Tests a column of uids against a node's name, or several. */
  node(column: string, kind: string, name: string | readonly string[] | undefined): this {
    if (name === undefined) return this;
    const uids = 'SELECT uid FROM identities WHERE address';
    if (typeof name === 'string') return this.and(`${column} = (${uids} = ?)`, `${kind}.${name}`);
    return this.and(
      `${column} IN (${uids} IN ?)`,
      name.map((each) => `${kind}.${each}`),
    );
  }

  toString(): string {
    return this.#tests.join(' AND ') || 'TRUE';
  }
}
