import { digest } from '../../base/digest';
import type { Member } from '../peers';

/** A busy task that another daemon should own is paused for one heartbeat in this many, so that it can be handed over. */
const BEATS_PER_PAUSE = 24;

/**
 * Which tasks this daemon offers, holds, and should claim or give up. Every daemon works out the same owner for a
 * task from the list of members (rendezvous hashing), so the work spreads without anyone handing it out.
 */
export class Leases {
  readonly #id: string;
  readonly #beatMs: number;
  /**
   * The tasks on offer, each with the time at which it was withdrawn, if it was. A withdrawn offer lasts one more
   * heartbeat, because some come and go with every event.
   */
  readonly #offers = new Map<string, number | undefined>();
  /** Held tasks that another daemon should own, and since when. */
  readonly #toHandOver = new Map<string, number>();
  #paused = new Set<string>();
  #held = new Set<string>();
  #workers: readonly string[] = [];
  #isOurs = new Map<string, boolean>();
  /** Past this, the others may have evicted this daemon. */
  validUntil = 0;

  constructor(id: string, beatMs: number) {
    this.#id = id;
    this.#beatMs = beatMs;
  }

  get hasOffers(): boolean {
    return this.#offers.size > 0;
  }

  /** Whether some task is paused so that it can be handed over. */
  get isPausing(): boolean {
    return this.#paused.size > 0;
  }

  /** Says that this daemon is ready to do the task. Returns whether it had not said so before. */
  offer(task: string): boolean {
    const isNew = !this.#offers.has(task);
    this.#offers.set(task, undefined);
    return isNew;
  }

  withdraw(task: string): void {
    if (this.#offers.has(task)) this.#offers.set(task, performance.now());
  }

  holds(task: string): boolean {
    return this.#held.has(task) && performance.now() < this.validUntil && !this.#paused.has(task);
  }

  /** Takes what the database says that this daemon holds, and returns what it has lost. */
  observe(held: readonly string[], workers: readonly string[]): string[] {
    if (workers.join() !== this.#workers.join()) {
      this.#workers = workers;
      this.#isOurs = new Map();
    }
    const before = this.#held;
    this.#held = new Set(held);
    for (const task of this.#toHandOver.keys()) if (!this.#held.has(task)) this.#toHandOver.delete(task);
    return [...before].filter((task) => !this.#held.has(task));
  }

  /** Which leases to claim and to give up. `holds` is false for the latter from this moment. */
  decide(member: Member): { claim: string[]; giveUp: string[]; resumed: boolean } {
    const now = performance.now();
    for (const [task, withdrawnAt = now] of this.#offers) {
      if (now - withdrawnAt < this.#beatMs) continue;
      this.#offers.delete(task);
      this.#isOurs.delete(task);
    }
    const giveUp: string[] = [];
    for (const task of this.#held) {
      if (this.#wants(task)) this.#toHandOver.delete(task);
      else if (!member.isBusy(task)) giveUp.push(task);
      else if (!this.#toHandOver.has(task)) this.#toHandOver.set(task, now);
    }
    for (const task of giveUp) {
      this.#held.delete(task);
      this.#toHandOver.delete(task);
    }
    const wasPaused = [...this.#paused];
    this.#paused = new Set(
      [...this.#toHandOver].flatMap(([task, since]) => (this.#pausesAfter(now - since) ? task : [])),
    );
    const claim = [...this.#offers.keys()].filter((task) => !this.#held.has(task) && this.#wants(task));
    return { claim, giveUp, resumed: wasPaused.some((task) => !this.#paused.has(task)) };
  }

  gain(tasks: readonly string[]): void {
    for (const task of tasks) this.#held.add(task);
  }

  #wants(task: string): boolean {
    if (!this.#offers.has(task) || !this.#workers.includes(this.#id)) return false;
    if (!this.#isOurs.has(task)) {
      const own = digest(`${this.#id} ${task}`);
      const isOurs = this.#workers.every((worker) => digest(`${worker} ${task}`) <= own);
      this.#isOurs.set(task, isOurs);
    }
    return this.#isOurs.get(task) as boolean;
  }

  #pausesAfter(ms: number): boolean {
    return !this.#workers.includes(this.#id) || (ms / this.#beatMs) % BEATS_PER_PAUSE < 1;
  }
}
