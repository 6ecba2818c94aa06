import type { ReachChange } from '../../graph/reach';
import type { GraphDiff } from '../../plan/diff';
import type { Host } from '../host';
import { reachDependencies } from '../project/reach-dependencies';

/** Undefined for a first apply, where every event is new. */
export async function reachOf(host: Host, diff: GraphDiff): Promise<ReachChange[] | undefined> {
  if (diff.nodes.length === 0) return [];
  if (diff.unchanged.length === 0 && diff.nodes.every(({ before }) => !before)) return undefined;
  const { compareReach } = await import('../../reach/compare');
  return compareReach(diff, reachDependencies(host));
}
