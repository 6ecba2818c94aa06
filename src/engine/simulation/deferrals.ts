import TinyQueue from 'tinyqueue';
import { obtain } from '../../base/collections';
import { type Job, jobFor, memoryKeysOf, stepsToKeep } from '../pipeline';
import { isSlow, type Step } from '../routing';
import { Timetable } from './timetable';

interface Deferral {
  /** Keeps deferred jobs in the order of their events. */
  number: number;
  /** As it was last tried. */
  job: Job;
  slowTries: number;
  list?: WaitingList;
}

/** The jobs that are deferred because of one memory, such as the count of a rate limit. */
interface WaitingList {
  key: string;
  /** It may still hold jobs that have left the list, which are skipped when they come up. */
  queue: TinyQueue<Deferral>;
  dueAt: number;
  /** How many of its oldest jobs are tried when it is next due. */
  toTry: number;
}

/** Outside code could defer an event for ever, and simulated time would not end. Past this, it stays pending. */
const MOST_SLOW_TRIES = 100;
const FEWEST_TRIED = 2;

/**
 * The jobs that wait to go through their transforms again. Trying a whole waiting list each time that its limit lets
 * one job through would take quadratic time. So only the oldest jobs are tried, along with any whose other memories have
 * changed: once one of the oldest is deferred again, all later ones would be too.
 */
export class Deferrals {
  readonly #all = new Map<number, Deferral>();
  readonly #tried = new Map<Job, Deferral>();
  readonly #lists = new Map<string, WaitingList>();
  /** By memory key, the jobs in a waiting list that have passed the step which reads that key. */
  readonly #readers = new Map<string, Set<Deferral>>();
  readonly #singleTimes = new Timetable<number>();
  readonly #listTimes = new Timetable<string>();
  #count = 0;

  get jobs(): Job[] {
    return Array.from(this.#all.values(), ({ job }) => job);
  }

  get nextAt(): number {
    const never = Number.POSITIVE_INFINITY;
    return Math.min(this.#singleTimes.nextAt ?? never, this.#listTimes.nextAt ?? never);
  }

  /** Fresh jobs for those that are due, oldest first. Each must come back through `settle`. */
  takeDue(now: number): Job[] {
    const due = this.#singleTimes.due(now, Number.POSITIVE_INFINITY).map((number) => this.#all.get(number) as Deferral);
    for (const { number } of due) this.#singleTimes.set(number, undefined);
    for (const key of this.#listTimes.due(now, Number.POSITIVE_INFINITY)) due.push(...this.#takeOldest(key));
    return due
      .sort((a, b) => a.number - b.number)
      .map((deferral) => {
        const { stored, route, serial } = deferral.job;
        const job = jobFor(stored, route, serial);
        job.steps = stepsToRepeat(deferral.job);
        job.now = Math.max(deferral.job.now, now);
        job.earlier = stepsToKeep(deferral.job);
        this.#tried.set(job, deferral);
        return job;
      });
  }

  /** Call it before `settle`, with the keys that the turn wrote. */
  remembered(keys: Iterable<string>): void {
    if (this.#readers.size === 0) return;
    for (const key of keys) {
      for (const deferral of this.#readers.get(key) ?? []) {
        this.#singleTimes.set(deferral.number, deferral.list?.dueAt);
        this.#leaveList(deferral);
      }
    }
  }

  /** `dueAt` is that of the job's outcome. */
  settle(job: Job, dueAt: number | undefined): void {
    const known = this.#tried.get(job);
    if (known) this.#tried.delete(job);
    if (dueAt === undefined) return void (known && this.#all.delete(known.number));
    const deferral = known ?? { number: this.#count++, job, slowTries: 0 };
    deferral.job = job;
    this.#all.set(deferral.number, deferral);
    const key =
      dueAt > 0 ? job.memorySteps.find(({ position }) => position === job.records.length - 1)?.key : undefined;
    if (key !== undefined) this.#joinList(deferral, key, dueAt);
    else if (dueAt === 0 || !isSlow(job.steps) || ++deferral.slowTries <= MOST_SLOW_TRIES)
      this.#singleTimes.set(deferral.number, Math.max(job.now, dueAt));
  }

  #joinList(deferral: Deferral, key: string, dueAt: number): void {
    const list = obtain(this.#lists, key, (): WaitingList => {
      return { key, queue: new TinyQueue<Deferral>([], (a, b) => a.number - b.number), dueAt, toTry: 0 };
    });
    deferral.list = list;
    list.dueAt = dueAt;
    list.toTry = FEWEST_TRIED;
    list.queue.push(deferral);
    this.#listTimes.set(key, dueAt);
    for (const other of memoryKeysOf(deferral.job))
      if (other !== key) obtain(this.#readers, other, () => new Set<Deferral>()).add(deferral);
  }

  #leaveList(deferral: Deferral): void {
    deferral.list = undefined;
    for (const key of memoryKeysOf(deferral.job)) {
      const readers = this.#readers.get(key);
      if (readers?.delete(deferral) && readers.size === 0) this.#readers.delete(key);
    }
  }

  /** The list stays due, and gives twice as many next time, unless one of these jobs is deferred again. */
  #takeOldest(key: string): Deferral[] {
    const list = this.#lists.get(key) as WaitingList;
    const oldest: Deferral[] = [];
    while (oldest.length < list.toTry && list.queue.length > 0) {
      const deferral = list.queue.pop() as Deferral;
      if (deferral.list !== list) continue;
      this.#leaveList(deferral);
      oldest.push(deferral);
    }
    list.toTry = Math.min(2 * list.toTry, 1024);
    if (list.queue.length === 0) {
      this.#lists.delete(key);
      this.#listTimes.set(key, undefined);
    }
    return oldest;
  }
}

/**
 * The steps for a job's next try. Only those with memory can decide otherwise, so each plain step before one that the
 * job has reached is replaced by its earlier result.
 */
function stepsToRepeat({ steps, memorySteps, records }: Job): readonly Step[] {
  return steps.map((step, position) => {
    const reached = memorySteps.find((step) => step.position >= position && step.position < records.length);
    if (!reached || reached.position === position) return step;
    return { ...step, transform: { apply: () => ({ action: 'pass', event: reached.event }) } };
  });
}
