// The times at which actors took the wakes of routes that have a budget, so that the gate's count outlives the daemon.
// They are stored among the route's memories, which follow a `moved` and are deleted with the route.
import { Budget, type Spent } from '../base/budget';
import { groupBy } from '../base/collections';
import type { Rate } from '../base/units';
import type { Uid } from '../graph/revision';
import { bulk, type Reader, type Value, type Writer } from './database';

export interface BudgetStart {
  route: Uid;
  startedAt: number;
  endedAt: number;
  budget: Rate;
}

const STARTS = bulk('replace', 'memories', 'key, value, expires_at');
const keyOf = (route: Uid): string => `${route}:runs`;

/** By route, when its latest wakes were taken, oldest first. */
export async function startsOf(sql: Reader, routes: readonly Uid[]): Promise<Map<Uid, Spent>> {
  if (routes.length === 0) return new Map();
  const text = 'SELECT key, value FROM memories WHERE key IN ?';
  const rows = await sql.all<{ key: string; value: string }>(text, routes.map(keyOf));
  return new Map(rows.map(({ key, value }) => [Number.parseInt(key, 10), JSON.parse(value) as Spent]));
}

export async function addStarts(sql: Writer, starts: readonly BudgetStart[]): Promise<void> {
  if (starts.length === 0) return;
  const byRoute = groupBy(starts, ({ route }) => route);
  const earlier = await startsOf(sql, [...byRoute.keys()]);
  const rows = Array.from(byRoute, ([route, added]): Value[] => {
    const { budget: rate, endedAt } = added.at(-1) as BudgetStart;
    const budget = new Budget(rate, earlier.get(route));
    for (const { startedAt } of added) budget.spend(startedAt);
    return [keyOf(route), JSON.stringify(budget.spent(endedAt)), Math.ceil(endedAt + rate.perMs)];
  });
  await sql.bulk(STARTS, rows);
}
