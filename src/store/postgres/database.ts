import { randomBytes } from 'node:crypto';
import type { Pool } from 'pg';
import { codeOf, messageOf, UserError } from '../../base/errors';
import type { Database, Parameter, Reader, Signal, Transaction, Writer } from '../database';
import { SERVER_TIME, ServerClock } from './clock';
import { Connections, query } from './connections';
import type { ColumnTypes } from './dialect';
import { checkServer, helpFor } from './first-connection';
import { LOCKS } from './locks';
import { Membership } from './membership';
import { migrate } from './migrations';
import { Session } from './session';
import { describeUrl } from './url';

const DEFAULT_LEASE_MS = 15_000;
const DEADLOCK = '40P01';
const MOST_TRIES = 5;
/** Time for the server to finish a commit whose connection was lost. */
const DOUBT_MS = 1000;

/** The database that several daemons share. Until it has joined its `peers`, a process holds no lease. */
export class PostgresDatabase implements Database {
  readonly kind = 'postgres';
  readonly sharesCommits = false;
  /** Its URL without the credentials. */
  readonly name: string;
  readonly clock = new ServerClock();
  readonly peers: Membership;
  readonly #id = randomBytes(8).toString('hex');
  readonly #connections: Connections;
  readonly #listeners: ((signal: Signal) => void)[] = [];
  #types: ColumnTypes = new Map();
  #lastTurn: Promise<unknown> = Promise.resolve();

  static async open(url: string, leaseMs = DEFAULT_LEASE_MS): Promise<PostgresDatabase> {
    const name = describeUrl(url);
    let database: PostgresDatabase | undefined;
    try {
      database = new PostgresDatabase(await checkServer(url), leaseMs);
      await database.#prepare();
      return database;
    } catch (error) {
      await database?.close();
      if (error instanceof UserError) throw error;
      throw new UserError('store-unreachable', `Cannot use the database ${name}: ${messageOf(error)}`, helpFor(error));
    }
  }

  private constructor(url: string, leaseMs: number) {
    this.name = describeUrl(url);
    const id = this.#id;
    const connections = new Connections(url, id, leaseMs);
    this.#connections = connections;
    this.peers = new Membership({ id, leaseMs, connections, sql: this, clock: this.clock, emit: this.#emit });
  }

  async #prepare(): Promise<void> {
    this.#types = await this.transaction((sql) => migrate(sql as Session, this.name));
    await this.clock.sync(
      async () => (await this.all<{ time: number }>(`SELECT ${SERVER_TIME} AS time`))[0]?.time as number,
    );
  }

  async all<Row>(text: string, ...parameters: Parameter[]): Promise<Row[]> {
    return (await query(this.#connections.reads, text, parameters)).rows;
  }

  readonly scan = this.all;

  readonly transaction: Transaction = (body) =>
    this.#inSession(this.#connections.writes, (session) => this.#commit(session, body));

  turn<T>(work: (sql: Reader, commit: Transaction) => Promise<T>): Promise<T> {
    const result = this.#lastTurn.then(() =>
      this.#inSession(this.#connections.turns, async (session) => {
        // The lock is awaited and not only sent, since `work` may also read through other connections.
        await session.run(`SELECT pg_advisory_xact_lock(${LOCKS.turn})`);
        return work(session, async (body) => {
          const value = await this.#commit(session, body);
          // The other daemons are told, since the turn may have set a timer or left pending events for one of them.
          this.peers.tell({ topic: 'routing' });
          return value;
        });
      }),
    );
    this.#lastTurn = result.catch(() => {});
    return result;
  }

  snapshot<T>(work: (sql: Reader) => Promise<T>): Promise<T> {
    return this.#inSession(this.#connections.writes, work, 'ISOLATION LEVEL REPEATABLE READ READ ONLY');
  }

  holds(task: string): boolean {
    return this.peers.holds(task);
  }

  release(task: string): void {
    this.peers.release(task);
  }

  subscribe(listener: (signal: Signal) => void): void {
    this.#listeners.push(listener);
  }

  /** PostgreSQL's autovacuum reuses freed space by itself. */
  async compact(): Promise<boolean> {
    return false;
  }

  async close(): Promise<void> {
    await this.#lastTurn;
    await this.peers.leave();
    await this.#connections.close();
  }

  readonly #emit = (signal: Signal): void => {
    for (const listener of this.#listeners) listener(signal);
  };

  async #inSession<T>(pool: Pool, work: (session: Session) => Promise<T>, mode?: string): Promise<T> {
    for (let tries = 1; ; tries++) {
      const session = await Session.begin(pool, this.#types, this.#id, mode);
      try {
        return await work(session);
      } catch (error) {
        if (codeOf(error) !== DEADLOCK || tries === MOST_TRIES) throw error;
      } finally {
        await session.end();
      }
    }
  }

  async #commit<T>(session: Session, body: (sql: Writer) => Promise<T>): Promise<T> {
    const result = await body(session);
    try {
      await session.commit();
    } catch (error) {
      // The commit may have happened. A needless signal costs one query, while a missing one would leave wakes waiting.
      if (session.isInDoubt) this.clock.after(DOUBT_MS, () => this.#announce(session.signals));
      throw error;
    }
    this.#announce(session.signals);
    return result;
  }

  #announce(signals: readonly Signal[]): void {
    for (const signal of signals) {
      this.#emit(signal);
      this.peers.tell(signal);
    }
  }
}
