import type { Spent } from '../base/budget';
import { parseOwnJson } from '../base/json';
import type { OrgEvent } from '../graph/event';
import { BEHIND } from '../graph/queue';
import type { Uid } from '../graph/revision';
import type { RouteSpec } from '../graph/specs';
import type { BudgetUse, Group, Memory, StoredEvent, WaitingEvent } from '../graph/turn';
import { startsOf } from './budget-starts';
import type { Reader } from './database';
import { VIEW_BODY } from './wakes';

interface GroupRow {
  route: Uid;
  key: string;
  actor: Uid;
  waiting: number;
  first_at: number;
  last_at: number;
  woke_at: number | null;
  run_at: number | null;
}

/** The engine's `RoutingStore`, answered from the database. */
export class SqlRoutingStore {
  protected readonly sql: Reader;

  constructor(sql: Reader) {
    this.sql = sql;
  }

  async recall(keys: string[]): Promise<Map<string, Memory>> {
    const text = 'SELECT key, value, expires_at FROM memories WHERE key IN ?';
    const rows = await this.sql.all<{ key: string; value: string; expires_at: number }>(text, keys);
    return new Map(rows.map(({ key, value, expires_at }) => [key, { value: parseOwnJson(value), until: expires_at }]));
  }

  async groups(ids: string[]): Promise<Group[]> {
    return (await this.sql.all<GroupRow>('SELECT * FROM wake_groups WHERE id IN ?', ids)).map(groupOf);
  }

  async dueRoutes(now: number, limit: number): Promise<Uid[]> {
    const text = 'SELECT route FROM timers WHERE due_at <= ? ORDER BY due_at LIMIT ?';
    return (await this.sql.all<{ route: Uid }>(text, now, limit)).map(({ route }) => route);
  }

  async dueGroups(route: Uid, now: number, limit: number): Promise<Group[]> {
    const text = 'SELECT * FROM wake_groups WHERE route = ? AND due_at <= ? ORDER BY due_at LIMIT ?';
    return (await this.sql.all<GroupRow>(text, route, now, limit)).map(groupOf);
  }

  waiting(route: Uid, key: string, limit: number): Promise<WaitingEvent[]> {
    const text = `SELECT event AS seq, at, bytes FROM outcomes
      WHERE state = 'waiting' AND route = ? AND key = ? ORDER BY event LIMIT ?`;
    return this.sql.all(text, route, key, limit);
  }

  /** They are worked out now and not stored, since an apply may change `then.config` while the events wait. */
  async configValues(
    route: Uid,
    events: readonly WaitingEvent[],
    valuesOf: (event: OrgEvent) => string,
  ): Promise<Map<number, string>> {
    const text = `SELECT event, ${VIEW_BODY} AS body FROM outcomes WHERE event IN ? AND route = ?`;
    const rows = await this.sql.all<{ event: number; body: string }>(
      text,
      events.map(({ seq }) => seq),
      route,
    );
    return new Map(rows.map(({ event, body }) => [event, valuesOf(parseOwnJson(body))]));
  }

  /** As with `configValues`, an apply may change the answer while the events wait. */
  async strangers(
    events: readonly Pick<WaitingEvent, 'seq'>[],
    strangerIn: (arrived: Pick<StoredEvent, 'source' | 'event'>) => string | undefined,
  ): Promise<Map<number, string | undefined>> {
    const rows = await this.sql.all<{ seq: number; source: Uid; body: string }>(
      'SELECT seq, source, body FROM events WHERE seq IN ?',
      events.map(({ seq }) => seq),
    );
    return new Map(rows.map(({ seq, source, body }) => [seq, strangerIn({ source, event: parseOwnJson(body) })]));
  }

  async lastSpec(route: Uid): Promise<RouteSpec | undefined> {
    const text = 'SELECT spec FROM nodes WHERE uid = ? ORDER BY since_serial DESC LIMIT 1';
    const [row] = await this.sql.all<{ spec: string }>(text, route);
    return row && parseOwnJson<RouteSpec>(row.spec);
  }

  async lastPausedAt(nodes: readonly Uid[], now: number): Promise<number | undefined> {
    if ((await this.sql.all('SELECT uid FROM pauses WHERE uid IN ?', nodes)).length > 0) return now;
    const [latest] = await this.sql.all<{ at: number | null }>(
      'SELECT max(at) AS at FROM resumes WHERE uid IN ?',
      nodes,
    );
    return latest?.at ?? undefined;
  }

  async budgetUse(routes: Uid[]): Promise<BudgetUse[]> {
    const text = 'SELECT route, spent, free_at FROM timers WHERE route IN ?';
    const rows = await this.sql.all<{ route: Uid; spent: string; free_at: number }>(text, routes);
    return rows.map(({ route, spent, free_at }) => ({ route, times: JSON.parse(spent) as Spent, freeAt: free_at }));
  }

  async queued(route: Uid, actor: Uid, upTo: number): Promise<number> {
    const text = `SELECT count(*) AS count FROM
      (SELECT 1 FROM wakes WHERE state = 'queued' AND actor = ? AND route = ? LIMIT ?) AS some_wakes`;
    return (await this.sql.all<{ count: number }>(text, actor, route, upTo))[0]?.count ?? 0;
  }

  async starts(route: Uid): Promise<Spent> {
    return (await startsOf(this.sql, [route])).get(route) ?? [];
  }

  async isBackedUp(group: string): Promise<boolean> {
    const text = `SELECT seq FROM wakes WHERE state = 'queued' AND order_key = ? AND due_at >= ${BEHIND} ORDER BY due_at LIMIT 1`;
    return (await this.sql.all(text, group)).length > 0;
  }
}

function groupOf({ route, key, actor, waiting, first_at, last_at, woke_at, run_at }: GroupRow): Group {
  const times = { firstAt: first_at, lastAt: last_at, wokeAt: woke_at ?? undefined, runAt: run_at ?? undefined };
  return { route, key, actor, waiting, ...times };
}
