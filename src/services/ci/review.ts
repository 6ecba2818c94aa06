// What a pull request does to one project.
import { messageOf } from '../../base/errors';
import type { Plan } from '../../plan/plan';
import type { Host } from '../host';
import { planProject } from '../plan/plan';
import { withBase } from './packages';
import { type CiProject, daemonsOf } from './projects';

export interface Review {
  /** Compared with the target branch, for all environments. */
  plan: Plan;
  /** One for each environment whose read token is set. */
  daemons: DaemonReview[];
}

/** What an apply would do to a daemon as it is now, with a replay, or why that is not known. */
export type DaemonReview = { environment: string | undefined } & ({ plan: Plan } | { problem: string });

export async function reviewProject(
  pipeline: Host,
  project: CiProject,
  ref: string,
  replayMs: number,
): Promise<Review> {
  const plan = await withBase(project.host, ref, (base) => planProject(project.host, { base, locate: true }));
  // The scratch checkout that may have stood for the ref is gone, and means nothing to a reader.
  plan.baseline = { kind: 'ref', ref };
  const daemons: DaemonReview[] = [];
  for (const { environment, host } of daemonsOf(pipeline, project, 'readToken')) {
    if (!host) continue;
    try {
      daemons.push({ environment, plan: await planProject(host, { replay: { sinceMs: replayMs } }) });
    } catch (error) {
      // A daemon that fails does not fail the review, since this change may be what repairs it.
      daemons.push({ environment, problem: messageOf(error) });
    }
  }
  return { plan, daemons };
}
