import { UserError } from '../../base/errors';
import type { RevisionRecord } from '../../graph/records';
import { diffGraphs } from '../../plan/diff';
import { likelyMoves } from '../../plan/moves';
import { keepingName } from '../../plan/renames';
import { findDaemon } from '../daemon/connect';
import { withDaemon } from '../daemon/launch';
import type { Host } from '../host';
import { hasStore, withRecords } from '../state/records';
import { type Applied, planOn, type Review, submit } from './apply';

/** Newest first. */
export async function listRevisions(host: Host, limit: number): Promise<RevisionRecord[]> {
  return (await wasApplied(host)) ? withRecords(host, (records) => records.history({ limit })) : [];
}

/** Applies the graph of an earlier revision as a new one. Default: the one before the latest. */
export async function rollBack(host: Host, wanted: number | undefined, review: Review): Promise<Applied> {
  if (!(await wasApplied(host))) throw new UserError('nothing-applied', 'Nothing has been applied yet');
  return withDaemon(host, async (api, started) => {
    const state = await api.state();
    const serial = wanted ?? state.serial - 1;
    const earlier = serial > 0 && serial <= state.serial ? await api.graphAt({ serial }) : undefined;
    if (!earlier) {
      const problem = wanted === undefined ? `before ${state.serial}` : serial;
      throw new UserError('no-revision', `There is no revision ${problem}`, 'See "orgloop history".');
    }
    const graph = keepingName(earlier, state.graph);
    // Nodes that were moved since then are moved back, so that they keep their queues and cursors.
    const declared = await api.movesBackTo({ serial });
    const moved = [...declared, ...likelyMoves(diffGraphs(state.graph, graph, declared))];
    const plan = await planOn(host, { graph, moved }, { api, started });
    await review(plan);
    return submit(host, plan, { api, started }, { literals: {}, occasion: `Rollback to ${serial}`, isRollback: true });
  });
}

async function wasApplied(host: Host): Promise<boolean> {
  return hasStore(host) || (await findDaemon(host)) !== undefined;
}
