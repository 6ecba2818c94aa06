import { stringifyJson } from '../base/json';
import type { Changes, Memory, Outcome } from '../graph/turn';
import { type Job, memoryKeysOf, pastMaxHops, recheckMemorySteps, stepsToKeep } from './pipeline';
import type { Routing } from './routing';
import type { RoutingStore } from './routing-store';
import { type Admission, Scheduler } from './scheduler';
import { endedKeysIn, memoriesOf, withoutEnded } from './until';

const STATE_OF = { drop: 'dropped', hold: 'held', defer: 'pending' } as const;

/**
 * One step of the engine, at one moment: wakes what is due, then decides the outcome of each job, in order. Each job
 * has been through `runTransforms`, or has a `refusal`. The store is only read; the caller commits the result as one.
 */
export async function takeTurn(
  routing: Routing,
  store: RoutingStore,
  now: number,
  jobs: readonly Job[],
): Promise<Changes> {
  const scheduler = new Scheduler(routing, store, now);
  const endedKeys = routing.endsKeys ? endedKeysIn(jobs, now) : [];
  if (endedKeys.length > 0) await scheduler.end(endedKeys);
  await scheduler.wakeDue();

  const keys = jobs.flatMap(memoryKeysOf);
  const known = keys.length > 0 ? await store.recall(keys) : new Map<string, Memory>();
  const memories = new Map<string, Memory>(memoriesOf(endedKeys));
  const admissions: Admission[] = [];
  const outcomes = jobs.map((job): Outcome => {
    job.judgedAt = now;
    const remember = recheckMemorySteps(job, known);
    const { stored, route, serial, records, event } = job;
    const outcome: Outcome = {
      stored,
      route: route.uid,
      actor: route.actor,
      serial,
      state: 'waiting',
      at: now,
      steps: records,
    };
    const refusal = job.refusal ?? pastMaxHops(job, routing.maxHops);
    if (refusal) {
      outcome.state = STATE_OF[refusal.action];
      outcome.reason = refusal.reason;
      if (refusal.action === 'defer') {
        outcome.dueAt = refusal.ms === 0 ? 0 : (refusal.from ?? now) + refusal.ms;
        outcome.steps = stepsToKeep(job);
      }
      return outcome;
    }
    for (const [key, memory] of remember) {
      known.set(key, memory);
      memories.set(key, memory);
    }
    if (event !== stored.event) outcome.transformed = { event, json: stringifyJson(event) };
    admissions.push({ route, outcome });
    return outcome;
  });

  await scheduler.admit(routing.endsKeys ? await withoutEnded(admissions, memories, store) : admissions);
  return { endedKeys, outcomes, memories, ...scheduler.changes };
}
