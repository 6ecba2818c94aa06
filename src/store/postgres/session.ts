import type { Client, Pool, PoolClient, QueryConfig, QueryResult } from 'pg';
import { obtain } from '../../base/collections';
import { codeOf, messageOf } from '../../base/errors';
import { type Bulk, LeaseLost, type Parameter, type Signal, type Value, type Writer } from '../database';
import { prepared } from './connections';
import { bindable, bulkStatement, bulkValues, type ColumnTypes } from './dialect';
import { LEASE_LOST, LOCKS } from './locks';

const bulkTexts = new Map<Bulk, string>();

/**
 * One transaction. A statement whose result nobody reads is only sent, and its failure shows at the next one that is
 * waited for, so a batch takes few round trips however many tables it touches.
 */
export class Session implements Writer {
  readonly signals: Signal[] = [];
  readonly #client: PoolClient;
  readonly #types: ColumnTypes;
  readonly #member: string;
  /** The commit was sent and not answered, so it may have happened. */
  isInDoubt = false;
  #failure: unknown;
  #ended = false;

  static async begin(pool: Pool, types: ColumnTypes, member: string, mode = ''): Promise<Session> {
    const session = new Session(await pool.connect(), types, member);
    session.send(`BEGIN ${mode}`);
    return session;
  }

  private constructor(client: PoolClient, types: ColumnTypes, member: string) {
    this.#client = client;
    this.#types = types;
    this.#member = member;
  }

  async all<Row>(text: string, ...parameters: Parameter[]): Promise<Row[]> {
    return (await this.#query({ ...prepared(text), values: parameters.map(bindable) })).rows;
  }

  async run(text: string, ...parameters: Parameter[]): Promise<number> {
    return (await this.#query({ ...prepared(text), values: parameters.map(bindable) })).rowCount ?? 0;
  }

  send(text: string, ...parameters: Parameter[]): void {
    this.run(text, ...parameters).catch(keptForLater);
  }

  /** Several statements, without parameters. */
  async script(text: string): Promise<void> {
    await this.#query({ text });
  }

  async bulk(shape: Bulk, rows: readonly Value[][]): Promise<void> {
    if (rows.length === 0) return;
    const text = obtain(bulkTexts, shape, () => bulkStatement(shape, this.#types));
    this.#query({ ...prepared(text), values: bulkValues(shape, rows, this.#types) }).catch(keptForLater);
  }

  async allocate(sequence: string, count: number): Promise<number[]> {
    if (count === 0) return [];
    const text = `SELECT json_agg(nextval('${sequence}_numbers')) AS numbers FROM generate_series(1, ?)`;
    return (await this.all<{ numbers: number[] }>(text, count))[0]?.numbers ?? [];
  }

  async lockKeyOrder(): Promise<void> {
    this.send(`SELECT pg_advisory_xact_lock(${LOCKS.keyOrder})`);
  }

  async fence(task: string): Promise<void> {
    this.send('SELECT fence(?, ?)', task, this.#member);
  }

  announce(signal: Signal): void {
    this.signals.push(signal);
  }

  async commit(): Promise<void> {
    this.isInDoubt = true;
    await this.run('COMMIT');
    this.isInDoubt = false;
    // After a failure, COMMIT itself succeeds, and rolls back.
    if (this.#failure) throw this.#failure;
    this.#release(false);
  }

  /** Rolls back, unless it has been committed. */
  async end(): Promise<void> {
    if (this.#ended) return;
    const isClean = await this.#client.query('ROLLBACK').then(
      () => !this.#failure,
      () => false,
    );
    // After a failure the driver's list of prepared statements may be wrong, so the connection is not used again.
    this.#release(!isClean);
  }

  #release(discard: boolean): void {
    this.#ended = true;
    this.#client.release(discard);
  }

  async #query(config: QueryConfig): Promise<QueryResult> {
    if (this.#ended) throw new Error('The transaction has ended');
    // Statements that are sent together leave in one packet.
    const { stream } = (this.#client as unknown as Client).connection;
    if (!stream.writableCorked) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return new Promise((resolve, reject) => {
      this.#client.query(config, (error, result) => {
        if (error) this.#failure ??= codeOf(error) === LEASE_LOST ? new LeaseLost(messageOf(error)) : error;
        // The first failure is the cause; those after it only say that the transaction was aborted.
        if (error) reject(this.#failure);
        else resolve(result);
      });
    });
  }
}

/** `#query` has kept the failure, and the next statement that is awaited throws it. */
function keptForLater(): void {}
