import { groupBy } from '../../base/collections';
import { UserError } from '../../base/errors';
import type { AppliedState } from '../../control/api';
import { Variables } from '../../control/environment';
import { compare } from '../../engine/simulation/comparison';
import { type Identify, Rerun } from '../../engine/simulation/rerun';
import { revisionOf, type SimulatedGraph, simulatedGraph } from '../../engine/simulation/simulated-graph';
import { nameOf } from '../../graph/address';
import type { Move } from '../../graph/graph';
import type { Replay } from '../../graph/replay';
import { nextRevision, type Revision } from '../../graph/revision';
import { variableUses } from '../../graph/variable-uses';
import type { Plan } from '../../plan/plan';
import { findDaemon, remoteEndpoint } from '../daemon/connect';
import type { Host } from '../host';
import { findPlace } from '../project/place';
import { hasStore } from '../state/records';
import { offlineContext } from './offline-context';
import { exportedRecordings, type Progress, storedRecordings } from './recordings';

export interface ReplayOptions {
  sinceMs?: number;
  /** What `events export` wrote. Without it, the events come from the store. */
  file?: string;
  onProgress?: Progress;
}

/** What the plan compared with. Only an applied state knows which values its variables have. */
export type Applied = Pick<AppliedState, 'graph'> & Partial<Pick<AppliedState, 'variables'>>;

/** Runs recorded events through the graph before and after `plan`. It delivers nothing, and runs no outside code. */
export async function replayPlan(
  host: Host,
  plan: Plan,
  applied: Applied,
  moved: readonly Move[],
  { sinceMs, file, onProgress }: ReplayOptions,
): Promise<Replay> {
  if (file === undefined && !hasStore(host) && !(await findDaemon(host))) {
    const help = 'Set ORGLOOP_URL and ORGLOOP_TOKEN, or give --replay-file what "orgloop events export" wrote.';
    throw new UserError('nothing-applied', 'There are no recorded events here to replay', help);
  }
  const earlier = revisionOf(applied.graph);
  const later = nextRevision(earlier, plan.patch);
  const destinations = new Map(moved.map(({ from, to }) => [from, to]));
  const identify: Identify = (address) =>
    earlier.uids.get(address) ?? later.uids.get(destinations.get(address) ?? address);
  const origins = groupBy(moved, ({ to }) => to);
  const formerNames = (route: string): string[] =>
    (origins.get(destinations.get(`route.${route}`) ?? `route.${route}`) ?? []).map(({ from }) => nameOf(from));

  const place = findPlace(host);
  const { dir } = place;
  const variables = new Variables(host.env, place);
  const simulate = (revision: Revision, changed: Plan['variables']): Promise<SimulatedGraph> =>
    simulatedGraph(revision, {
      lookup: variables.lookup,
      doubtful: differentHere(host, variables, applied, changed),
      contextFor: (spec) => offlineContext(host, spec, { projectDir: dir, dataDir: '', env: {} }),
      definitionOf({ kind, plugin }) {
        const definition = host.plugins.find(kind, plugin);
        return definition?.role === 'transform' && definition.external ? undefined : definition;
      },
    });
  const graphs = [await simulate(earlier, {}), await simulate(later, plan.variables)] as const;
  try {
    const selection = { sinceMs, formerNames, onProgress };
    const before = new Rerun(graphs[0], identify);
    return await compare(
      before,
      new Rerun(graphs[1], identify, before, new Set(Object.keys(plan.variables))),
      file === undefined ? storedRecordings(host, selection) : exportedRecordings(host, file, selection),
    );
  } finally {
    await Promise.all(graphs.map((simulated) => simulated.close()));
  }
}

/** The applied graph's variables whose value in this shell is not the daemon's, once `changed` have been applied. */
function differentHere(host: Host, variables: Variables, applied: Applied, changed: Plan['variables']): Set<string> {
  if (!applied.variables) return new Set();
  const key = remoteEndpoint(host) ? undefined : findPlace(host).state.readFingerprintKey();
  const names = [...variableUses(applied.graph).keys()];
  const here = variables.visible(names, key ?? '');
  return new Set(
    names.filter((name) => {
      const there = (changed[name] ?? applied.variables?.[name]) || undefined;
      // Without the key, values cannot be compared, only whether there is one.
      return key === undefined ? Boolean(here[name]) !== Boolean(there) : here[name]?.fingerprint !== there;
    }),
  );
}
