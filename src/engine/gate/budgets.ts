// A route's `wake.budget` is applied twice. The scheduler makes wakes within it, so that events beyond it keep
// collecting. The gate starts them within it, since a pause or an outage would otherwise release them all at once.
import { Budget, type Spent } from '../../base/budget';
import type { Rate } from '../../base/units';

/** Counts the wakes that a route makes. It lives for one turn. */
export class WakeBudget {
  readonly #rate: Rate | undefined;
  readonly #made: Budget;
  #starts: Budget | undefined;

  constructor(rate: Rate | undefined, made?: Spent) {
    this.#rate = rate;
    this.#made = new Budget(rate, made);
  }

  /** When it next allows a wake. */
  get freeAt(): number {
    return Math.max(this.#made.freeAt, this.#starts?.freeAt ?? 0);
  }

  get countsStarts(): boolean {
    return this.#starts !== undefined;
  }

  /** From now on it also allows only the wakes that the gate would start at once, after those that are `queued`. */
  countStarts(starts: Spent, queued: number, now: number): void {
    this.#starts = new Budget(this.#rate, starts);
    if (queued > 0) this.#starts.spend(now, queued);
  }

  spend(now: number): void {
    this.#made.spend(now);
    this.#starts?.spend(now);
  }

  /** What the next turn starts from. */
  made(now: number): Spent {
    return this.#made.spent(now);
  }
}

/** Counts the wakes that a route's actor has taken, and those that it is being sent. A failed attempt costs nothing. */
export class StartBudget {
  readonly rate: Rate;
  readonly #taken: Budget;
  #takenOrRunning: Budget;

  /** `running` has the start of each attempt that is under way. */
  constructor(rate: Rate, taken: Spent, running: readonly number[]) {
    this.rate = rate;
    this.#taken = new Budget(rate, taken);
    this.#takenOrRunning = new Budget(rate, [...taken, ...running]);
  }

  /** When it next lets a wake start. */
  get freeAt(): number {
    return this.#takenOrRunning.freeAt;
  }

  allowance(now: number, upTo: number): number {
    return this.#takenOrRunning.allowance(now, upTo);
  }

  started(now: number): void {
    this.#takenOrRunning.spend(now);
  }

  wasTaken(startedAt: number): void {
    this.#taken.spend(startedAt);
  }

  /** Takes back the share of an attempt that failed. `running` has the starts of those that remain. */
  refund(running: readonly number[], now: number): void {
    this.#takenOrRunning = new Budget(this.rate, [...this.taken(now), ...running]);
  }

  taken(now: number): Spent {
    return this.#taken.spent(now);
  }
}
