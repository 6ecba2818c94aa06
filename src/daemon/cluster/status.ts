// Joins what each daemon knows of itself into the status of them all.
import { groupBy } from '../../base/collections';
import type { ActorHealth, DaemonStatus, NodeStatus, RouteActivity, SourceHealth } from '../../control/api';
import type { FailedStep } from '../../graph/records';
import type { Reply } from '../../store/peers';

export interface NodeReport {
  status: DaemonStatus;
  /** The actors that it delivers to. */
  serves: string[];
}

export function mergeStatus(own: NodeReport, replies: readonly Reply<NodeReport>[]): DaemonStatus {
  const reports = [own, ...replies.flatMap(({ answer }) => answer ?? [])];
  const all = reports.map(({ status }) => status);
  const others = replies.flatMap(
    ({ node, answer }): NodeStatus[] => answer?.status.nodes ?? [{ ...node, problem: 'it does not answer' }],
  );
  const serving = new Map(
    reports.flatMap(({ status, serves }) => {
      const names = new Set(serves);
      return status.actors
        .filter(({ name }) => names.has(name))
        .map((actor) => [actor.name, { ...actor, node: status.id }] as const);
    }),
  );
  return {
    ...own.status,
    sources: byName(all.flatMap(({ sources }) => sources)).map(mergeSource),
    actors: byName(all.flatMap(({ actors }) => actors)).map((parts) => mergeActor(parts, serving.get(parts[0].name))),
    routes: byName(all.flatMap(({ routes }) => routes)).map(mergeRoute),
    misdirected: latest(all as Parts<DaemonStatus>, ({ misdirected }) => misdirected?.at).misdirected,
    nodes: [...own.status.nodes, ...others].sort((a, b) => a.startedAt - b.startedAt),
  };
}

type Parts<T> = [T, ...T[]];

/** Its health is what the daemon that polled it last saw. */
function mergeSource(parts: Parts<SourceHealth>): SourceHealth {
  return {
    ...latest(parts, ({ lastPollAt }) => lastPollAt),
    ...sums(parts, 'events', 'errors', 'refused'),
    lastEventAt: latest(parts, ({ lastEventAt }) => lastEventAt).lastEventAt,
    lastRefusal: latest(parts, ({ lastRefusal }) => lastRefusal?.at).lastRefusal,
  };
}

function mergeActor(parts: Parts<ActorHealth>, serving: ActorHealth | undefined): ActorHealth {
  return { ...(serving ?? parts[0]), ...sums(parts, 'inFlight', 'delivered', 'failed') };
}

function mergeRoute(parts: Parts<RouteActivity>): RouteActivity {
  const failures = groupBy(
    parts.flatMap(({ failedSteps = [] }) => failedSteps),
    ({ transform }) => transform,
  );
  const failedSteps = ([...failures.values()] as Parts<FailedStep>[]).map((own) => ({
    ...latest(own, ({ at }) => at),
    ...sums(own, 'count'),
  }));
  return {
    ...latest(parts, ({ lastMatchAt }) => lastMatchAt),
    ...sums(parts, 'matched', 'dropped', 'wakes'),
    failedSteps: failedSteps.length > 0 ? failedSteps : undefined,
  };
}

function byName<T extends { name: string }>(items: readonly T[]): Parts<T>[] {
  return [...groupBy(items, ({ name }) => name).values()] as Parts<T>[];
}

function latest<T>(parts: Parts<T>, timeOf: (part: T) => number | undefined): T {
  return parts.reduce((best, part) => ((timeOf(part) ?? 0) > (timeOf(best) ?? 0) ? part : best));
}

function sums<Key extends string>(parts: readonly Record<NoInfer<Key>, number>[], ...keys: Key[]): Record<Key, number> {
  const totals = keys.map((key) => [key, parts.reduce((sum, part) => sum + part[key], 0)]);
  return Object.fromEntries(totals) as Record<Key, number>;
}
