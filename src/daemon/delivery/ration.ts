import { Budget } from '../../base/budget';
import { groupBy } from '../../base/collections';
import type { Rate } from '../../base/units';
import type { Backlog } from '../../graph/records';
import type { Uid } from '../../graph/revision';
import { runsOf } from '../../store/runs';
import type { DueWake } from '../../store/wakes';
import type { Runtime } from '../runtime';
import type { Flight } from './wake-delivery';

/** The wakes that must wait, each with when its route's budget allows another. */
export type Rationed = ReadonlyMap<DueWake, number>;

export function budgetOf({ topology }: Runtime, route: Uid): Rate | undefined {
  return topology?.routing.routes.get(route)?.policy.budget;
}

/**
 * Wakes are made within their route's budget, but after a pause or an outage they would start all at once. So the
 * budget also counts those that the actor took, and those in flight. An attempt that failed has cost nothing.
 */
export async function ration(
  runtime: Runtime,
  flights: Iterable<{ flight: Flight }>,
  wakes: readonly DueWake[],
): Promise<Rationed> {
  const byRoute = groupBy(wakes, ({ route }) => route);
  // Before the store is read, so that one which lands meanwhile is counted twice rather than not at all.
  const flying = groupBy(flights, ({ flight }) => flight.due.route);
  const runs = await runsOf(runtime.store.database, [...byRoute.keys()]);
  const [now, waiting] = [runtime.clock.now(), new Map<DueWake, number>()];
  for (const [route, own] of byRoute) {
    const budget = new Budget(budgetOf(runtime, route), runs.get(route));
    for (const { flight } of flying.get(route) ?? []) budget.spend(flight.startedAt);
    for (const wake of own) {
      if (budget.freeAt > now) waiting.set(wake, budget.freeAt);
      else budget.spend(now);
    }
  }
  return waiting;
}

/** The store's backlog, with the routes marked whose queued wakes wait for the budget. */
export async function rationedBacklog(runtime: Runtime): Promise<Backlog> {
  const { store, topology, clock } = runtime;
  const backlog = await store.records.backlog();
  const budgeted = backlog.routes.flatMap((counts) => {
    const uid = counts.queued > 0 ? topology?.revision.uids.get(`route.${counts.route}`) : undefined;
    return uid !== undefined && budgetOf(runtime, uid) ? [{ uid, counts }] : [];
  });
  const runs = await runsOf(
    store.database,
    budgeted.map(({ uid }) => uid),
  );
  for (const { uid, counts } of budgeted) {
    const { freeAt } = new Budget(budgetOf(runtime, uid), runs.get(uid));
    if (freeAt > clock.now()) counts.startsFreeAt = freeAt;
  }
  return backlog;
}
