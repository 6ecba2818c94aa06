import type { WorkLoop } from '../../base/work-loop';
import { MOST_RUNNING } from '../../graph/run';
import type { Runtime } from '../runtime';

/** The ids of the runs that the daemons have under way. Undefined if one of them did not answer. */
export type AskRunIds = () => Promise<string[] | undefined>;

/** When a node dies, the others gain its leases and look at once. This timer covers a node that held no lease. */
const LOOK_AGAIN_MS = 30_000;

/** Ends the stored runs that no daemon has under way any more, since theirs has died. */
export function watchForLostRuns({ store, clock, faults }: Runtime, askRunIds: AskRunIds): WorkLoop {
  const step = async (): Promise<number | undefined> => {
    // A daemon lists a run from before it is stored until after its end is. So with the store read first, a run that
    // has only just begun is never taken for lost.
    const open = await store.runs.find({ running: true, limit: MOST_RUNNING });
    if (open.length === 0) return undefined;
    const alive = await askRunIds();
    if (alive) await store.runs.markLost(open.filter(({ id }) => !alive.includes(id)));
    return clock.now() + LOOK_AGAIN_MS;
  };
  return faults.loop('Cannot look for lost runs', step, { stalls: false });
}
