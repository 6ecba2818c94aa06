import { Client, type ClientBase, type ClientConfig, Pool, type QueryResult, TypeOverrides } from 'pg';
import { obtain } from '../../base/collections';
import type { Parameter } from '../database';
import { bindable, translate } from './dialect';

export const CONNECT_MS = 5000;
const BIGINT_OID = 20;
const NUMERIC_OID = 1700;
/** Followed by a daemon's id, it is what the daemon's sessions are called in `pg_stat_activity`. */
export const SESSION_PREFIX = 'orgloop node ';

/** A daemon's connections. The pools are apart so that transactions that wait for a turn cannot starve that turn. */
export class Connections {
  readonly reads: Pool;
  readonly writes: Pool;
  readonly turns: Pool;
  readonly #config: ClientConfig;
  readonly #settings: string;
  readonly #open = new Set<Client>();

  constructor(url: string, id: string, leaseMs: number) {
    const types = new TypeOverrides();
    for (const oid of [BIGINT_OID, NUMERIC_OID]) types.setTypeParser(oid, Number);
    this.#config = {
      connectionString: url,
      connectionTimeoutMillis: CONNECT_MS,
      pipeline: true,
      keepAlive: true,
      // The system's default is two hours, for which a turn would wait on a connection that a firewall has forgotten.
      keepAliveInitialDelayMillis: 10_000,
      types,
    };
    // The idle timeout ends the transaction of a process that froze before it joined the cluster, which no daemon would
    // evict. The queues grow and empty faster than the planner's statistics follow, so it is told to always use
    // indexes.
    this.#settings = `SET search_path = orgloop; SET application_name = '${SESSION_PREFIX}${id}';
      SET default_transaction_isolation = 'read committed';
      SET idle_in_transaction_session_timeout = ${Math.max(60_000, 4 * leaseMs)};
      SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
      SET enable_mergejoin = off; SET max_parallel_workers_per_gather = 0;
      SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;
    this.reads = this.#pool(4);
    this.writes = this.#pool(6);
    this.turns = this.#pool(1);
  }

  /** A connection outside the pools. Its statements fail after `timeoutMs`. */
  async dedicated(timeoutMs: number): Promise<Client> {
    const client = new Client({ ...this.#config, query_timeout: timeoutMs });
    await client.connect();
    await this.#setUp(client);
    return client;
  }

  /** Fails whatever waits for the server, which may never answer on these sockets. */
  destroyAll(): void {
    for (const client of this.#open) client.connection.stream.destroy();
  }

  async close(): Promise<void> {
    const giveUp = setTimeout(() => this.destroyAll(), CONNECT_MS);
    await Promise.all([this.reads, this.writes, this.turns].map((pool) => pool.end()));
    await Promise.all([...this.#open].map((client) => client.end()));
    clearTimeout(giveUp);
  }

  #pool(max: number): Pool {
    const pool = new Pool({
      ...this.#config,
      max,
      idleTimeoutMillis: 60_000,
      onConnect: (each) => this.#setUp(each as Client),
    });
    // The pool has dropped that idle connection, and the next statement finds out whether the server is there.
    return pool.on('error', () => {});
  }

  async #setUp(client: Client): Promise<void> {
    this.#open.add(client);
    // An error needs no handling here, since the statements under way, or the next one, fail with it.
    client.on('error', () => {}).once('end', () => this.#open.delete(client));
    await client.query(this.#settings);
  }
}

const statements = new Map<string, { name: string; text: string }>();

/** Each connection prepares it on first use. */
export function prepared(text: string): { name: string; text: string } {
  return obtain(statements, text, () => ({ name: `s${statements.size}`, text: translate(text) }));
}

export function query(
  on: Pool | ClientBase,
  text: string,
  parameters: readonly Parameter[] = [],
): Promise<QueryResult> {
  return on.query({ ...prepared(text), values: parameters.map(bindable) });
}
