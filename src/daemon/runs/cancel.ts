import { UserError } from '../../base/errors';
import type { RunRecord } from '../../graph/run';
import type { Cluster } from '../cluster/cluster';
import type { Runtime } from '../runtime';

export async function cancelRun({ store }: Runtime, cluster: Cluster, id: string, who: string): Promise<RunRecord> {
  const find = async (): Promise<RunRecord | undefined> => (await store.runs.find({ id, limit: 1 }))[0];
  const wasRunning = await cluster.cancelRun(id, { code: 'cancelled', who });
  const run = await find();
  if (!run) throw new UserError('unknown-run', `No run has the id ${id}`, 'See "orgloop runs list".');
  if (!run.outcome) {
    const help = 'If its node has died, the run has ended with it, and its wake is tried again.';
    throw new UserError('unavailable', `The daemon on ${run.host} has not said that it ended ${id}`, help);
  }
  if (wasRunning && run.outcome.code === 'cancelled') return run;
  const help = `If its wake waits for another attempt, "orgloop queue discard ${run.wake}" ends that.`;
  throw new UserError('run-ended', `${id} has already ended`, help);
}
