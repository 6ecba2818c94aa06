// Runs transforms over a batch of events, step by step across all of them, so that a transform can serve many in one
// call. The result is the same as taking the events one at a time. For that, `recheckMemorySteps` judges the steps with
// memory again, in order, and an event whose slow steps might not have run at all waits for the events before it.

import { digest } from '../base/digest';
import { messageOf } from '../base/errors';
import { isObject } from '../base/json';
import type { OrgEvent } from '../graph/event';
import type { Reason } from '../graph/reason';
import { codeOfStep, type StepRecord } from '../graph/records';
import type { Memory, StoredEvent } from '../graph/turn';
import type { Verdict } from '../sdk/transform';
import { keyOf } from './policy';
import { isSlow, ownOutput, type Route, type Routing, type Step } from './routing';
import type { RoutingStore } from './routing-store';

/** Why a job goes no further in this turn. A deferral's `ms` count from `from`, or else from the commit. */
export type Refusal =
  { action: 'drop' | 'hold'; reason: Reason } | { action: 'defer'; reason: Reason; ms: number; from?: number };

/** One event on one route. */
export interface Job {
  stored: StoredEvent;
  route: Route;
  /** The revision that matched it, and that revision's transforms. */
  serial: number;
  steps: readonly Step[];
  /** The time that its transforms see. */
  now: number;
  /** When its transforms really run, which after downtime or behind a backlog is later than `now`. */
  judgedAt?: number;
  /** An operator has released it, so `max_hops` no longer holds it. */
  released?: boolean;
  /** What its steps said when it was last deferred or held. */
  earlier?: readonly StepRecord[];
  /** The event as the steps so far have left it. */
  event: OrgEvent;
  /** What each step so far has decided. */
  records: StepRecord[];
  /** The steps with memory that it has reached. */
  memorySteps: { position: number; key: string; event: OrgEvent }[];
  refusal?: Refusal;
}

export function jobFor(stored: StoredEvent, route: Route, serial: number): Job {
  return {
    stored,
    route,
    serial,
    steps: route.steps,
    now: stored.at,
    event: stored.event,
    records: [],
    memorySteps: [],
  };
}

/** A job for each route that matches the event. */
export function jobsFor(routing: Routing, stored: StoredEvent): Job[] {
  const jobs = routing.match(stored).map((route) => {
    const job = jobFor(stored, route, routing.serial);
    const reason = ownOutput(route, stored);
    if (reason) job.refusal = { action: 'drop', reason };
    return job;
  });
  const ending = routing.endsKeys && routing.matchUntil(stored);
  if (!ending || ending.length === 0) return jobs;
  // A wake for the event that ends a key would bring that key's workspace back, so `until` wins over `when`.
  return [
    ...jobs.filter(({ route }) => !ending.includes(route)),
    ...ending.map((route) => endingJob(stored, route, routing.serial)),
  ];
}

/** It goes through no transform, so that nothing can delay or drop it. */
function endingJob(stored: StoredEvent, route: Route, serial: number): Job {
  const key = keyOf(route.policy, stored.event) || undefined;
  return {
    ...jobFor(stored, route, serial),
    steps: [],
    refusal: { action: 'drop', reason: { code: 'ends_key', key } },
  };
}

const BEHIND_EARLIER_EVENT: Refusal = { action: 'defer', ms: 0, reason: { code: 'earlier_event' } };

/** Runs each job's steps, and leaves the result in its `event`, `records` and `refusal`. `jobs` are oldest first. */
export async function runTransforms(jobs: readonly Job[], store: Pick<RoutingStore, 'recall'>): Promise<void> {
  let active = jobs;
  for (let position = 0; ; position++) {
    keepOrder(jobs);
    active = active.filter((job) => !job.refusal && position < job.steps.length);
    if (active.length === 0) return;
    const keys = active.map((job) => noteMemoryKey(job, position));
    const wanted = keys.filter((key) => key !== undefined);
    const memories = wanted.length > 0 ? await store.recall(wanted) : undefined;
    const expected = new Map<string, Memory>();
    const running: Promise<unknown>[] = [];
    for (const [index, job] of active.entries()) {
      if (job.records.length > position) continue;
      const key = keys[index];
      const memory = key === undefined ? undefined : memories?.get(key);
      if (key !== undefined && dependsOnEarlier(job, position, key, memory, expected)) {
        job.refusal = BEHIND_EARLIER_EVENT;
        continue;
      }
      const pending = runStep(job, position, memory);
      if (pending) running.push(pending);
    }
    if (running.length > 0) await Promise.all(running);
  }
}

/** An event that is to be tried again at once keeps its place: the later events of its route stop where they are. */
function keepOrder(jobs: readonly Job[]): void {
  let stopped: Set<Route> | undefined;
  for (const job of jobs) {
    if (job.refusal?.action === 'defer' && job.refusal.ms === 0) {
      stopped ??= new Set();
      stopped.add(job.route);
    } else if (stopped?.has(job.route)) job.refusal ??= BEHIND_EARLIER_EVENT;
  }
}

/**
 * Whether this step with memory would refuse the job if the route admitted the earlier jobs of the batch, while slow
 * steps lie ahead. Running outside code on what may be a duplicate is not harmless, so such a job has to wait.
 * `expected` holds the memories as they would be with all those jobs admitted, and this one is added if it goes on.
 */
function dependsOnEarlier(
  job: Job,
  position: number,
  key: string,
  stored: Memory | undefined,
  expected: Map<string, Memory>,
): boolean {
  if (!isSlow(job.steps, position + 1)) return false;
  const step = job.steps[position] as Step;
  const verdict = step.transform.apply(job.event, contextOf(job, expected.get(key) ?? stored)) as Verdict;
  if (verdict.action !== 'pass') return expected.has(key) && !isWaived(job, step, verdict);
  if (verdict.remember) expected.set(key, verdict.remember);
  return false;
}

/** The steps to store with a deferred job. They come back as `earlier`, so that outside code runs on an event once. */
export function stepsToKeep({ records, steps, serial, earlier = [] }: Job): StepRecord[] {
  const reached = records.map((entry, position) =>
    entry.action === 'pass' && steps[position]?.external ? { ...entry, serial } : entry,
  );
  const stoppedByStep = (records.at(-1)?.action ?? 'pass') !== 'pass';
  return stoppedByStep ? reached : [...reached, ...earlier.slice(records.length)];
}

/** The memory that `recheckMemorySteps` will read. */
export function memoryKeysOf(job: Job): string[] {
  const keys = job.memorySteps.map(({ key }) => key);
  const happening = happeningKey(job);
  return happening === undefined ? keys : [...keys, happening];
}

/** How long a route with several sources remembers a happening, so that a poll and a webhook of it wake only once. */
const HAPPENING_MEMORY_MS = 7 * 86_400_000;

/**
 * Judges the job's steps with memory again, now that `memories` includes what earlier events have added.
 * Returns what to remember if the route admits it.
 */
export function recheckMemorySteps(job: Job, memories: ReadonlyMap<string, Memory>): [string, Memory][] {
  const remember: [string, Memory][] = [];
  const happening = happeningKey(job);
  if (happening !== undefined) {
    const first = recalled(memories.get(happening), job.now);
    if (first !== undefined && first !== job.stored.event.id) {
      job.records = [];
      job.refusal = { action: 'drop', reason: { code: 'same_happening', first: String(first) } };
      return [];
    }
    remember.push([happening, { value: job.stored.event.id, until: job.now + HAPPENING_MEMORY_MS }]);
  }
  for (const { position, key, event } of job.memorySteps) {
    const step = job.steps[position];
    const earlier = job.records[position];
    if (!step || earlier?.action !== 'pass' || earlier.failed) continue;
    const verdict = step.transform.apply(event, contextOf(job, memories.get(key))) as Verdict;
    if (verdict.action === 'pass') {
      if (verdict.remember) remember.push([key, verdict.remember]);
      continue;
    }
    if (isWaived(job, step, verdict)) continue;
    job.records.length = position;
    record(job, step, verdict);
    break;
  }
  return remember;
}

export function pastMaxHops({ stored, released }: Job, maxHops: number): Refusal | undefined {
  if (stored.hops <= maxHops || released) return undefined;
  return { action: 'hold', reason: { code: 'loop', hops: stored.hops, maxHops } };
}

function happeningKey({ route, stored, refusal }: Job): string | undefined {
  if (refusal?.reason.code === 'ends_key') return undefined;
  if (stored.happening === undefined || route.sources.length < 2) return undefined;
  return `${route.uid}:happening:${digest(stored.happening)}`;
}

function noteMemoryKey(job: Job, position: number): string | undefined {
  const step = job.steps[position];
  if (!step?.transform.memoryKey) return undefined;
  try {
    const key = `${job.route.uid}:${step.memoryScope}:${step.transform.memoryKey(job.event)}`;
    job.memorySteps.push({ position, key, event: job.event });
    return key;
  } catch (error) {
    recordFailure(job, step, error);
    return undefined;
  }
}

function recalled(memory: Memory | undefined, now: number): unknown {
  return memory && memory.until > now ? memory.value : undefined;
}

function contextOf(
  { route, now, judgedAt = now }: Job,
  memory: Memory | undefined,
): Parameters<Step['transform']['apply']>[1] {
  return { route: route.name, actor: route.spec.then.actor, now, judgedAt, remembered: recalled(memory, now) };
}

/** Returns a promise only if the transform does, since most do not, and a promise for each step is costly. */
function runStep(job: Job, position: number, memory: Memory | undefined): Promise<unknown> | undefined {
  const step = job.steps[position] as Step;
  const kept = job.earlier?.[position];
  if (kept?.serial === job.serial && !step.transform.asksAgain) {
    const { serial: _serial, ...entry } = kept;
    job.records.push(entry);
    job.event = entry.output ?? job.event;
    return undefined;
  }
  if (step.unknown) {
    job.refusal = { action: 'hold', reason: step.unknown };
    return undefined;
  }
  const began = step.external ? performance.now() : undefined;
  try {
    const verdict = step.transform.apply(job.event, contextOf(job, memory));
    if (verdict instanceof Promise) {
      return verdict
        .then((settled) => recordVerdict(job, step, settled, began))
        .catch((error) => recordFailure(job, step, error, began));
    }
    recordVerdict(job, step, verdict, began);
  } catch (error) {
    recordFailure(job, step, error, began);
  }
  return undefined;
}

/** Whether an operator has released the event from this step's hold. A hold that came from a failure is not waived. */
function isWaived({ earlier = [] }: Job, { name }: Step, verdict: Verdict): boolean {
  if (verdict.action !== 'hold') return false;
  return earlier.some(
    ({ transform, action, failed, waived }) => transform === name && (waived || (action === 'hold' && !failed)),
  );
}

function recordVerdict(job: Job, step: Step, verdict: Verdict, began?: number): void {
  if (!isWaived(job, step, verdict)) record(job, step, verdict, began);
  else record(job, step, { action: 'pass', reason: verdict.reason }, began).waived = true;
}

function record(job: Job, step: Step, verdict: Verdict, began?: number, failed = false): StepRecord {
  const entry: StepRecord = { transform: step.name, action: verdict.action };
  if (verdict.reason !== undefined) entry.reason = verdict.reason;
  if (began !== undefined) entry.ms = Math.round(performance.now() - began);
  if (failed) entry.failed = true;
  if (verdict.action !== 'pass') {
    job.refusal = { ...verdict, reason: { code: codeOfStep(entry), transform: step.name, text: verdict.reason } };
    // The events behind one limit must come due at the same instant, or they would be tried again out of order.
    if (job.refusal.action === 'defer' && step.transform.memoryKey) job.refusal.from = job.judgedAt;
  } else if (verdict.event && verdict.event !== job.event) {
    job.event = keepIdentity(verdict.event, job.stored.event);
    if (step.external) entry.output = job.event;
  }
  job.records.push(entry);
  return entry;
}

function recordFailure(job: Job, step: Step, error: unknown, began?: number): void {
  record(job, step, { action: step.onError, reason: messageOf(error) }, began, true);
}

/** What `keepIdentity` restores after each step. */
export const KEPT_FIELDS = [['id'], ['source'], ['trace_id'], ['provenance', 'verified'], ['provenance', 'local']];

/** A transform may change what an event says, but not which event it is or how far it is trusted. */
function keepIdentity(changed: OrgEvent, { id, source, trace_id, provenance }: OrgEvent): OrgEvent {
  if (changed.provenance === provenance) return { ...changed, id, source, trace_id };
  const {
    verified: _verified,
    local: _local,
    ...claimed
  } = isObject(changed.provenance) ? changed.provenance : provenance;
  const { verified, local } = provenance;
  const kept = { ...claimed, ...(verified && { verified }), ...(local && { local }) };
  return { ...changed, id, source, trace_id, provenance: kept };
}
