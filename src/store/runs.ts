// The runs of agents and programs, with their transcripts.
import type { Uid } from '../graph/revision';
import type { RunEnding, RunRecord, RunTotals, TranscriptRecord } from '../graph/run';
import { estimateCost } from '../graph/run-cost';
import { bulk, type Database, type Value, Where } from './database';
import { namesOf } from './history';
import type { RunQuery, TranscriptQuery } from './queries';

/** A run as its daemon knows it now. */
export interface RunState extends Omit<RunRecord, 'route' | 'actor' | 'endedAt' | 'costEstimated'> {
  route: Uid;
  actor: Uid;
  /** When it ended, or else now. */
  lastAt: number;
}

/** What has become of a transcript since it was last saved. */
export interface TranscriptChange {
  added: TranscriptRecord[];
  /** The first and last position of the middle part that is left out. */
  omitted?: [first: number, last: number];
}

interface RunRow {
  id: string;
  wake: string;
  route: Uid;
  actor: Uid;
  host: string;
  started_at: number;
  last_at: number;
  outcome: string | null;
  cost: number | null;
  estimated: 0 | 1;
  figures: string;
  details: string | null;
}

const RUNS = bulk(
  'replace',
  'runs',
  'id, wake, route, actor, host, started_at, last_at, outcome, cost, estimated, figures, details',
);
const TRANSCRIPTS = bulk('keep', 'transcripts', 'run, place, at, entry', 2);
const COST_UNITS_PER_USD = 1e6;
/** How many of an actor's runs are searched for one whose price can stand in for a lost run's. */
const EARLIER_RUNS = 200;

export class Runs {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** It needs no lease: a daemon that has lost its actor must still be able to say what the run cost. */
  save(run: RunState, { added, omitted }: TranscriptChange): Promise<void> {
    const entries = added.map(({ position, at, ...entry }): Value[] => [run.id, position, at, JSON.stringify(entry)]);
    return this.#database.transaction(async (sql) => {
      await sql.bulk(RUNS, [rowOf(run)]);
      await sql.bulk(TRANSCRIPTS, entries);
      if (omitted) await sql.run('DELETE FROM transcripts WHERE run = ? AND place BETWEEN ? AND ?', run.id, ...omitted);
    });
  }

  remove(id: string): Promise<void> {
    return this.#database.transaction(async (sql) => {
      await sql.run('DELETE FROM transcripts WHERE run = ?', id);
      await sql.run('DELETE FROM runs WHERE id = ?', id);
    });
  }

  /** Ends those of these runs that have not ended by now. */
  async markLost(runs: readonly RunRecord[]): Promise<void> {
    const lost = JSON.stringify({ code: 'lost' } satisfies RunEnding);
    const text =
      'UPDATE runs SET outcome = ?, cost = coalesce(cost, ?), estimated = ? WHERE id = ? AND outcome IS NULL';
    for (const run of runs) {
      const needsEstimate = run.costUsd === undefined;
      const earlier = needsEstimate ? await this.find({ actor: run.actor, limit: EARLIER_RUNS }) : [];
      const estimate = costColumn(estimateCost(run, earlier));
      await this.#database.transaction((sql) => sql.run(text, lost, estimate, Number(estimate !== null), run.id));
    }
  }

  async find({ id, wakes, actor, route, since, running, limit }: RunQuery): Promise<RunRecord[]> {
    const where = new Where()
      .and('id = ?', id)
      .and('wake IN ?', wakes)
      .node('actor', 'actor', actor)
      .node('route', 'route', route)
      .and('started_at >= ?', since);
    if (running) where.and('outcome IS NULL');
    // Routes have no index here, so the first match may be far off.
    const rows = await this.#database[route === undefined ? 'all' : 'scan']<RunRow>(
      `SELECT * FROM runs WHERE ${where} ORDER BY started_at DESC, id DESC LIMIT ?`,
      ...where.parameters,
      limit,
    );
    const names = await namesOf(
      this.#database,
      rows.flatMap((row) => [row.route, row.actor]),
    );
    return rows.map((row) => ({ ...recordOf(row), route: names(row.route), actor: names(row.actor) }));
  }

  async transcript({ run, after = 0, limit }: TranscriptQuery): Promise<TranscriptRecord[]> {
    const text = 'SELECT place, at, entry FROM transcripts WHERE run = ? AND place > ? ORDER BY place LIMIT ?';
    const rows = await this.#database.all<{ place: number; at: number; entry: string }>(text, run, after, limit);
    return rows.map(({ place, at, entry }) => ({ position: place, at, ...JSON.parse(entry) }));
  }

  async totals({ since }: { since: number }): Promise<RunTotals[]> {
    const text = `SELECT actor, count(*) AS runs, CAST(coalesce(sum(cost), 0) AS BIGINT) AS cost
      FROM runs WHERE started_at >= ? GROUP BY actor`;
    const rows = await this.#database.all<{ actor: Uid; runs: number; cost: number }>(text, since);
    const names = await namesOf(
      this.#database,
      rows.map(({ actor }) => actor),
    );
    return rows.map(({ actor, runs, cost }) => ({ actor: names(actor), runs, costUsd: cost / COST_UNITS_PER_USD }));
  }

  /** What the actor's runs that began at `since` or later have cost, oldest first. One that still runs may cost more. */
  async costsOf(actor: Uid, since: number): Promise<{ id: string; at: number; usd: number }[]> {
    const text = `SELECT id, started_at AS at, cost FROM runs
      WHERE actor = ? AND started_at >= ? AND cost > 0 ORDER BY started_at`;
    const rows = await this.#database.all<{ id: string; at: number; cost: number }>(text, actor, since);
    return rows.map(({ id, at, cost }) => ({ id, at, usd: cost / COST_UNITS_PER_USD }));
  }
}

function costColumn(usd: number | undefined): number | null {
  return usd === undefined ? null : Math.round(usd * COST_UNITS_PER_USD);
}

function rowOf(run: RunState): Value[] {
  const { id, wake, route, actor, host, startedAt, lastAt, outcome, costUsd, ...rest } = run;
  const { key, reason, denials, commits, workspace, ...figures } = rest;
  return [
    id,
    wake,
    route,
    actor,
    host,
    startedAt,
    lastAt,
    outcome ? JSON.stringify(outcome) : null,
    costColumn(costUsd),
    0,
    JSON.stringify(figures),
    JSON.stringify({ key, reason, denials, commits, workspace }),
  ];
}

function recordOf(row: RunRow): Omit<RunRecord, 'route' | 'actor'> {
  return {
    id: row.id,
    wake: row.wake,
    host: row.host,
    startedAt: row.started_at,
    endedAt: row.outcome === null ? undefined : row.last_at,
    outcome: row.outcome === null ? undefined : JSON.parse(row.outcome),
    costUsd: row.cost === null ? undefined : row.cost / COST_UNITS_PER_USD,
    costEstimated: row.estimated === 1 || undefined,
    ...JSON.parse(row.figures),
    ...JSON.parse(row.details ?? '{}'),
  };
}
