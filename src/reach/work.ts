import { LIMITS } from '../base/limits';

/** Thrown when a question has passed the bound on work. It then has no answer. */
export class OutOfWork extends Error {
  override readonly name = 'OutOfWork';
}

/** Counts steps rather than time, so that a plan says the same on every machine. */
export class Work {
  #leftInAll: number = LIMITS.reachStepsInAll;
  #left = 0;

  beginQuestion(): void {
    this.#left = Math.min(LIMITS.reachSteps, this.#leftInAll);
  }

  spend(steps = 1): void {
    this.#left -= steps;
    this.#leftInAll -= steps;
    if (this.#left < 0) throw new OutOfWork();
  }
}
