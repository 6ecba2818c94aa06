import type { Cancel, Clock } from './clock';

/** Timers count elapsed time, so a long one is set in steps; that way a wall clock that jumps is noticed. */
const LONGEST_WAIT_MS = 10_000;
const AFTER_FAILURE_MS = 1000;

/**
 * Runs a step whenever it is triggered, one step at a time. A trigger that comes during a step causes another.
 * A step may return the time at which to run it again without a trigger. One that throws is run again soon.
 */
export class WorkLoop {
  readonly #clock: Clock;
  readonly #step: () => Promise<number | undefined>;
  readonly #onError: (error: unknown) => void;
  readonly #onSuccess: (() => void) | undefined;
  #running: Promise<void> | undefined;
  #triggered = false;
  #stopped = false;
  #cancelTimer: Cancel | undefined;

  /** `onSuccess` is called after each step that did not throw, and once the loop has stopped. */
  constructor(
    clock: Clock,
    step: () => Promise<number | undefined>,
    onError: (error: unknown) => void,
    onSuccess?: () => void,
  ) {
    this.#clock = clock;
    this.#step = step;
    this.#onError = onError;
    this.#onSuccess = onSuccess;
  }

  readonly trigger = (): void => {
    this.#triggered = true;
    if (!this.#stopped) this.#running ??= this.#run();
  };

  /** Resolves once the step under way has ended. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
    this.#onSuccess?.();
    this.#cancelTimer?.();
  }

  async #run(): Promise<void> {
    this.#cancelTimer?.();
    let nextAt: number | undefined;
    do {
      // Waiting one microtask lets triggers that come together share one step.
      await undefined;
      this.#triggered = false;
      try {
        nextAt = await this.#step();
        this.#onSuccess?.();
        if (nextAt !== undefined && nextAt <= this.#clock.now()) this.#triggered = true;
      } catch (error) {
        this.#onError(error);
        nextAt = this.#clock.now() + AFTER_FAILURE_MS;
      }
    } while (this.#triggered && !this.#stopped);
    this.#running = undefined;
    if (nextAt === undefined || nextAt === Number.POSITIVE_INFINITY || this.#stopped) return;
    this.#cancelTimer = this.#clock.after(Math.min(nextAt - this.#clock.now(), LONGEST_WAIT_MS), this.trigger);
  }
}
