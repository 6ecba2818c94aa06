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
  line?: Line;
}

/** The jobs that one memory holds back, as behind a rate limit. */
interface Line {
  key: string;
  /** May still hold some that have left. */
  queue: TinyQueue<Deferral>;
  dueAt: number;
  /** How many are tried when it is next due. */
  front: number;
}

/** Outside code could defer an event for ever, and simulated time would not end. Past this, it stays pending. */
const MOST_SLOW_TRIES = 100;
const SHORTEST_FRONT = 2;

/**
 * The jobs that wait to go through their transforms again. Trying a whole line whenever a place comes free would take
 * time by the square of its length. So only its front is tried, along with any job whose other memories have changed:
 * the rest would be told the same as the last of the front.
 */
export class Deferrals {
  readonly #all = new Map<number, Deferral>();
  readonly #tried = new Map<Job, Deferral>();
  readonly #lines = new Map<string, Line>();
  /** By memory key, those in some line that have passed the step which reads it. */
  readonly #readers = new Map<string, Set<Deferral>>();
  readonly #singleTimes = new Timetable<number>();
  readonly #lineTimes = new Timetable<string>();
  #count = 0;

  get jobs(): Job[] {
    return Array.from(this.#all.values(), ({ job }) => job);
  }

  get nextAt(): number {
    const never = Number.POSITIVE_INFINITY;
    return Math.min(this.#singleTimes.nextAt ?? never, this.#lineTimes.nextAt ?? never);
  }

  /** Fresh jobs for those that are due, oldest first. Each must come back through `settle`. */
  takeDue(now: number): Job[] {
    const due = this.#singleTimes.due(now, Number.POSITIVE_INFINITY).map((number) => this.#all.get(number) as Deferral);
    for (const { number } of due) this.#singleTimes.set(number, undefined);
    for (const key of this.#lineTimes.due(now, Number.POSITIVE_INFINITY)) due.push(...this.#takeFront(key));
    return due
      .sort((a, b) => a.number - b.number)
      .map((deferral) => {
        const { stored, route, serial } = deferral.job;
        const job = jobFor(stored, route, serial);
        [job.steps, job.now] = [stepsToRepeat(deferral.job), Math.max(deferral.job.now, now)];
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
        this.#singleTimes.set(deferral.number, deferral.line?.dueAt);
        this.#leaveLine(deferral);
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
    const key = dueAt > 0 ? job.recalls.find(({ position }) => position === job.trace.length - 1)?.key : undefined;
    if (key !== undefined) this.#joinLine(deferral, key, dueAt);
    else if (dueAt === 0 || !isSlow(job.steps) || ++deferral.slowTries <= MOST_SLOW_TRIES)
      this.#singleTimes.set(deferral.number, Math.max(job.now, dueAt));
  }

  #joinLine(deferral: Deferral, key: string, dueAt: number): void {
    const line = obtain(this.#lines, key, (): Line => {
      return { key, queue: new TinyQueue<Deferral>([], (a, b) => a.number - b.number), dueAt, front: 0 };
    });
    [deferral.line, line.dueAt, line.front] = [line, dueAt, SHORTEST_FRONT];
    line.queue.push(deferral);
    this.#lineTimes.set(key, dueAt);
    for (const other of memoryKeysOf(deferral.job))
      if (other !== key) obtain(this.#readers, other, () => new Set<Deferral>()).add(deferral);
  }

  #leaveLine(deferral: Deferral): void {
    deferral.line = undefined;
    for (const key of memoryKeysOf(deferral.job)) {
      const readers = this.#readers.get(key);
      if (readers?.delete(deferral) && readers.size === 0) this.#readers.delete(key);
    }
  }

  /** The line stays due, with a longer front, unless one of these joins it again. */
  #takeFront(key: string): Deferral[] {
    const line = this.#lines.get(key) as Line;
    const front: Deferral[] = [];
    while (front.length < line.front && line.queue.length > 0) {
      const deferral = line.queue.pop() as Deferral;
      if (deferral.line !== line) continue;
      this.#leaveLine(deferral);
      front.push(deferral);
    }
    line.front = Math.min(2 * line.front, 1024);
    if (line.queue.length === 0) {
      this.#lines.delete(key);
      this.#lineTimes.set(key, undefined);
    }
    return front;
  }
}

/** A step without memory, on the way to one with it that the job has reached, would only do the same again. */
function stepsToRepeat({ steps, recalls, trace }: Job): readonly Step[] {
  return steps.map((step, position) => {
    const reached = recalls.find((recall) => recall.position >= position && recall.position < trace.length);
    if (!reached || reached.position === position) return step;
    return { ...step, transform: { apply: () => ({ action: 'pass', event: reached.event }) } };
  });
}
