import { LIMITS } from '../base/limits';

/** Thrown when a question has passed the bound on work. It then has no answer. */
export class OutOfWork extends Error {
  override readonly name = 'OutOfWork';
}

/**
 * Thousands of routes may share a hard question. Once this many have had no answer, the rest get a hundredth of the
 * steps.
 */
const MOST_FULL_TRIES = 10;

/** Counts steps rather than time, so that a plan says the same on every machine. */
export class Work {
  #unanswered = 0;
  #left = 0;

  beginQuestion(): void {
    this.#left = this.#unanswered < MOST_FULL_TRIES ? LIMITS.reachSteps : LIMITS.reachSteps / 100;
  }

  spend(steps = 1): void {
    this.#left -= steps;
    if (this.#left >= 0) return;
    this.#unanswered++;
    throw new OutOfWork();
  }
}
