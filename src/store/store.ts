import type { Clock } from '../base/clock';
import { UserError } from '../base/errors';
import type { Records } from '../graph/records';
import { countBacklog, listQueue } from './backlog';
import { bulk, type Database, type Reader } from './database';
import { Events } from './events';
import { findEvents } from './history';
import { Inboxes } from './inboxes';
import { Operator } from './operator';
import { Revisions } from './revisions';
import { Tokens } from './tokens';
import { RoutingReader, Turn } from './turn';
import { Wakes } from './wakes';

const PROBE = bulk('replace', 'meta', 'name, value');

/** Everything that the daemon must not lose, over either database. */
export class Store {
  readonly database: Database;
  readonly events: Events;
  readonly wakes: Wakes;
  readonly revisions: Revisions;
  readonly operator: Operator;
  readonly inboxes: Inboxes;
  readonly tokens: Tokens;
  readonly routing: RoutingReader;
  readonly records: Records;

  constructor(database: Database) {
    this.database = database;
    this.events = new Events(database);
    this.wakes = new Wakes(database);
    this.revisions = new Revisions(database);
    this.operator = new Operator(database);
    this.inboxes = new Inboxes(database);
    this.tokens = new Tokens(database);
    this.routing = new RoutingReader(database, this.events);
    this.records = {
      events: (query) => findEvents(database, query),
      queue: (query) => listQueue(database, query),
      backlog: () => countBacklog(database, database.clock.now()),
      history: ({ limit }) => this.revisions.history(limit),
      graphAt: ({ serial }) => this.revisions.graphAt(serial),
      movesBackTo: ({ serial }) => this.revisions.movesBackTo(serial),
    };
  }

  canWrite(now: number): Promise<boolean> {
    const written = this.database.transaction((sql) => sql.bulk(PROBE, [['probed_at', String(now)]]));
    return written.then(
      () => true,
      () => false,
    );
  }

  turn<T>(work: (turn: Turn) => Promise<T>): Promise<T> {
    return this.database.turn((sql, commit) => work(new Turn(sql, commit, this.events, this.wakes)));
  }
}

export interface StoreLocation {
  /** The SQLite file. */
  path: string;
  /** `ORGLOOP_STORE`, which names another database to use instead. */
  url?: string;
  /** With `url`: how long a daemon may be silent before the others take over its work. */
  leaseMs?: number;
}

export async function openStore({ path, url, leaseMs }: StoreLocation, clock: Clock): Promise<Store> {
  if (url !== undefined) {
    const { PostgresDatabase } = await import('./postgres/database');
    return new Store(await PostgresDatabase.open(url, leaseMs));
  }
  const { SqliteDatabase } = await import('./sqlite/database');
  const database = new SqliteDatabase(path, clock);
  await refuseIfMoved(database, path).catch(async (error: unknown) => {
    await database.close();
    throw error;
  });
  return new Store(database);
}

export async function refuseIfMoved(sql: Reader, path: string): Promise<void> {
  const [moved] = await sql.all<{ value: string }>("SELECT value FROM meta WHERE name = 'moved_to'");
  if (moved)
    throw new UserError(
      'moved',
      `${path} has been moved to ${moved.value}`,
      'Set ORGLOOP_STORE to that database. If the move was cut short, run "orgloop state migrate" again.',
    );
}
