import type { StoredEvent } from '../graph/turn';
import { jobsFor, runTransforms } from './pipeline';
import type { Routing } from './routing';

/**
 * Whether some route would take an event that is about to be stored. Filters have their say. A step that runs outside
 * code or has memory is not asked, since asking would have effects, and neither is any step after it.
 */
export async function wouldTake(routing: Routing, stored: StoredEvent): Promise<boolean> {
  const jobs = jobsFor(routing, stored);
  for (const job of jobs) {
    const end = job.steps.findIndex(
      ({ external, transform }) => external || transform.memoryKey || transform.asksAgain,
    );
    if (end !== -1) job.steps = job.steps.slice(0, end);
  }
  await runTransforms(jobs, { recall: async () => new Map() });
  return jobs.some(({ refusal }) => refusal?.action !== 'drop');
}
