import type { Clock } from '../base/clock';
import { UserError } from '../base/errors';
import { Approvals } from './approvals';
import { AuditEntries } from './audit';
import { countBacklog, listQueue } from './backlog';
import { bulk, type Database, type Reader } from './database';
import { EndedKeys } from './ended-keys';
import { Events } from './events';
import { findEvents } from './history';
import { Inboxes } from './inboxes';
import type { StoreLocation } from './location';
import { Operator } from './operator';
import type { Records } from './queries';
import { Revisions } from './revisions';
import { readHolds } from './rollback-holds';
import { Runs } from './runs';
import { refuseIfDamaged } from './sqlite/files';
import { StagedBackup } from './staged-backup';
import { Tokens } from './tokens';
import { RoutingReader, Turn } from './turn';
import { Wakes } from './wakes';

const PROBE = bulk('replace', 'meta', 'name, value');

/** Everything that the daemon must not lose, over either database. */
export class Store {
  readonly database: Database;
  readonly events: Events;
  readonly wakes: Wakes;
  readonly runs: Runs;
  readonly revisions: Revisions;
  readonly operator: Operator;
  readonly approvals: Approvals;
  readonly endedKeys: EndedKeys;
  readonly inboxes: Inboxes;
  readonly tokens: Tokens;
  readonly audit: AuditEntries;
  readonly routing: RoutingReader;
  readonly records: Records;

  constructor(database: Database) {
    this.database = database;
    this.events = new Events(database);
    this.wakes = new Wakes(database);
    this.runs = new Runs(database);
    this.revisions = new Revisions(database);
    this.operator = new Operator(database);
    this.approvals = new Approvals(database);
    this.endedKeys = new EndedKeys(database);
    this.inboxes = new Inboxes(database);
    this.tokens = new Tokens(database);
    this.audit = new AuditEntries(database);
    this.routing = new RoutingReader(database, this.events);
    this.records = {
      events: (query) => findEvents(database, query),
      queue: (query) => listQueue(database, query),
      backlog: () => countBacklog(database, database.clock.now()),
      runs: (query) => this.runs.find(query),
      transcript: (query) => this.runs.transcript(query),
      runTotals: (query) => this.runs.totals(query),
      history: ({ limit }) => this.revisions.history(limit),
      audit: (query) => this.audit.list(query),
      revision: ({ serial }) => this.revisions.past(serial),
      rollbackHolds: ({ addresses }) => readHolds(database, addresses),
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

/**
 * For a daemon that is starting, and holds the state folder's lock: puts a restored backup in place, and refuses a
 * damaged file. `wasUsed` says that a revision has been applied here, so the store cannot be new.
 */
export async function openStoreToServe(location: StoreLocation, clock: Clock, wasUsed: boolean): Promise<Store> {
  if (location.url === undefined) {
    await new StagedBackup(location.path).putInPlace();
    refuseIfDamaged(location.path, wasUsed);
  }
  return openStore(location, clock);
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
