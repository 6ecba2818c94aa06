import type { Cancel, Clock } from './clock';

/** Timers count elapsed time, so a long one is set in steps; that way a wall clock that jumps is noticed. */
const LONGEST_WAIT_MS = 10_000;
const AFTER_FAILURE_MS = 1000;

/**
 * Runs a step whenever it is poked, one at a time, and never misses a poke that comes during a step.
 * The step returns when it wants to run again by itself, if it does. One that throws is run again soon.
 */
export class Pump {
  readonly #clock: Clock;
  readonly #step: () => Promise<number | undefined>;
  readonly #onError: (error: unknown) => void;
  readonly #onRelief: (() => void) | undefined;
  #running: Promise<void> | undefined;
  #poked = false;
  #stopped = false;
  #cancelTimer: Cancel | undefined;

  /** `onRelief` is called after each step that did not throw, and when it has stopped. */
  constructor(
    clock: Clock,
    step: () => Promise<number | undefined>,
    onError: (error: unknown) => void,
    onRelief?: () => void,
  ) {
    this.#clock = clock;
    this.#step = step;
    this.#onError = onError;
    this.#onRelief = onRelief;
  }

  readonly poke = (): void => {
    this.#poked = true;
    if (!this.#stopped) this.#running ??= this.#run();
  };

  /** Resolves once the step under way has ended. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
    this.#onRelief?.();
    this.#cancelTimer?.();
  }

  async #run(): Promise<void> {
    this.#cancelTimer?.();
    let nextAt: number | undefined;
    do {
      // Pokes that come together get one step.
      await undefined;
      this.#poked = false;
      try {
        nextAt = await this.#step();
        this.#onRelief?.();
        if (nextAt !== undefined && nextAt <= this.#clock.now()) this.#poked = true;
      } catch (error) {
        this.#onError(error);
        nextAt = this.#clock.now() + AFTER_FAILURE_MS;
      }
    } while (this.#poked && !this.#stopped);
    this.#running = undefined;
    if (nextAt === undefined || nextAt === Number.POSITIVE_INFINITY || this.#stopped) return;
    this.#cancelTimer = this.#clock.after(Math.min(nextAt - this.#clock.now(), LONGEST_WAIT_MS), this.poke);
  }
}
