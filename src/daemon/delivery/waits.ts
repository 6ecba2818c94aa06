// Adds to the store's records why queued wakes wait, as the gate of the daemon that delivers them answers it.
import type { Gate } from '../../engine/gate/gate';
import type { QueuedWake } from '../../graph/queue';
import type { Wait } from '../../graph/reason';
import type { Backlog, QueueItem } from '../../graph/records';
import type { Uid } from '../../graph/revision';
import { startsOf } from '../../store/budget-starts';
import type { Records } from '../../store/queries';
import type { Runtime } from '../runtime';
import type { LiveActor } from '../topology';

/** Asks about one wake, or about all `queued` wakes of a route. */
export type WaitQuery = (QueuedWake & { lastError?: string }) | { actor: Uid; route: Uid; queued: number };

/** Gives an answer for each query, in their order. */
export type AskWaits = (queries: WaitQuery[]) => Promise<(Wait | undefined)[]>;

/** For those of these routes that have a budget, tells the gate when their latest wakes started. */
export async function loadStarts({ store }: Runtime, gate: Gate, routes: readonly Uid[]): Promise<void> {
  const needed = routes.filter((route) => gate.needsStarts(route));
  if (needed.length === 0) return;
  const starts = await startsOf(store.database, needed);
  for (const route of needed) gate.restoreStarts(route, starts.get(route) ?? []);
}

/** Gives the gate what the actor's stored runs have cost, those of an earlier process or another daemon among them. */
export async function loadCosts({ store, clock }: Runtime, gate: Gate, { uid, spend }: LiveActor): Promise<void> {
  if (!spend) return;
  const now = clock.now();
  for (const cost of await store.runs.costsOf(uid, now - spend.perMs)) gate.charge(uid, cost, now);
}

export function answerQuery(gate: Gate, query: WaitQuery, now: number): Wait | undefined {
  if ('seq' in query) return gate.reasonToWait(query, now, query.lastError);
  const running = gate.running.filter(({ route }) => route === query.route).length;
  return running < query.queued ? gate.reasonForRoute(query.actor, query.route, now) : undefined;
}

export function recordsWithWaits(runtime: Runtime, ask: AskWaits): Pick<Records, 'queue' | 'backlog'> {
  const { store } = runtime;
  return {
    async queue(query): Promise<QueueItem[]> {
      const items = await store.records.queue(query);
      const wakes = await store.wakes.queued(items.flatMap(({ id, state }) => (state === 'queued' ? id : [])));
      const answers = await ask(wakes);
      const waits = new Map(wakes.map(({ id }, index) => [id, answers[index]]));
      return items.map((item) => (item.state === 'queued' ? { ...item, wait: waits.get(item.id) } : item));
    },

    async backlog(): Promise<Backlog> {
      const backlog = await store.records.backlog();
      const { revision, routing } = runtime.topology ?? {};
      const asked = backlog.routes.flatMap((counts) => {
        const route = routing?.routes.get(revision?.uids.get(`route.${counts.route}`) ?? Number.NaN);
        return route && counts.queued > 0 ? { counts, route } : [];
      });
      const answers = await ask(
        asked.map(({ counts, route }) => ({ actor: route.actor, route: route.uid, queued: counts.queued })),
      );
      for (const [index, { counts }] of asked.entries()) {
        const wait = answers[index];
        counts.wait = wait;
        if (wait?.code === 'budget') counts.startsFreeAt = wait.until;
      }
      return backlog;
    },
  };
}
