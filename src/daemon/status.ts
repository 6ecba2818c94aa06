import { basename } from 'node:path';
import type { DaemonStatus, NodeStatus, SourceHealth } from '../control/api';
import { nodesOf } from '../graph/graph';
import type { Dispatcher } from './delivery/dispatcher';
import { FAILURES_UNTIL_UNHEALTHY } from './poller';
import type { Runtime } from './runtime';
import type { LiveSource } from './topology';

export function statusOf(runtime: Runtime, dispatcher: Dispatcher, self: NodeStatus): DaemonStatus {
  const { topology, activity, faults, clock, store, projectDir, identity } = runtime;
  const node: NodeStatus = {
    ...self,
    storeError: activity.storeError,
    problem: activity.revisionError,
    faults: faults.current,
  };
  const sources = [...(topology?.sources.values() ?? [])].map((source) => healthOf(runtime, source));
  const actors = [...(topology?.actors.values() ?? [])].map(({ uid, name, spec, concurrency }) => ({
    name,
    plugin: spec.plugin,
    concurrency,
    ...activity.actor(uid),
    ...dispatcher.stateOf(uid),
  }));
  return {
    ...node,
    project: topology?.logSettings.project ?? basename(projectDir),
    environment: topology ? topology.revision.graph.settings.environment : runtime.startedAs,
    projectDir,
    lineage: identity.lineage,
    now: clock.now(),
    store: store.database.kind,
    clustered: store.database.peers !== undefined,
    counts: {
      sources: sources.length,
      actors: actors.length,
      routes: topology?.routing.routes.size ?? 0,
      transforms: topology ? nodesOf(topology.revision.graph, 'transform').length : 0,
      loggers: topology?.loggers.size ?? 0,
    },
    sources,
    actors,
    misdirected: activity.misdirected,
    preparing: activity.preparation?.(),
    routes: [...activity.routes].flatMap(([uid, counts]) => {
      const route = topology?.routing.routes.get(uid);
      return route ? [{ name: route.name, ...counts, failedSteps: activity.failedStepsOf(route) }] : [];
    }),
    nodes: [node],
  };
}

function healthOf({ activity }: Runtime, { uid, name, spec, intake, intervalMs }: LiveSource): SourceHealth {
  const counts = activity.source(uid);
  const status =
    counts.failures >= FAILURES_UNTIL_UNHEALTHY ? 'unhealthy' : counts.failures > 0 ? 'degraded' : 'healthy';
  const pollInterval = intervalMs === undefined ? undefined : spec.poll?.interval;
  const hookPaths = (intake.namespaces ?? []).map((each) => `/hooks/${each === '*' ? 'NAMESPACE' : each}`);
  const paths = hookPaths.length === 0 && intake.push ? [`/webhook/${name}`] : hookPaths;
  return { name, plugin: spec.plugin, polled: intake.poll !== undefined, paths, pollInterval, status, ...counts };
}
