import { parseDuration } from '../../base/units';
import { DEFAULTS } from '../../graph/defaults';
import type { Uid } from '../../graph/revision';
import type { DeliverySpec } from '../../graph/specs';

/** How often an open breaker lets a wake through, unless its route gives a `cooldown`. */
const TRIAL_EVERY_MS = 1000;

/** A circuit breaker. After several failures in a row it opens, and lets through one trial per interval until one works. */
export class Breaker {
  readonly #threshold: number;
  readonly #cooldownMs: number | undefined;
  /** The queues whose latest trial was of their newest wake. */
  readonly #triedNewest = new Set<Uid>();
  #failures = 0;
  /** No attempt starts before this. It is 0 while the breaker is closed. */
  nextTrialAt = 0;
  lastError: string | undefined;

  constructor({ failure_threshold, cooldown }: NonNullable<DeliverySpec['circuit_breaker']> = {}) {
    this.#threshold = failure_threshold ?? DEFAULTS.circuit_breaker.failure_threshold;
    this.#cooldownMs = cooldown === undefined ? undefined : parseDuration(cooldown);
  }

  get isOpen(): boolean {
    return this.#failures >= this.#threshold;
  }

  /**
   * An actor that fails on particular events looks like one that is down. So trials alternate between the two ends of
   * a queue: a good event then gets its turn however many bad ones came before it, or come after it.
   */
  triesNewest(queue: Uid): boolean {
    return this.isOpen && !this.#triedNewest.has(queue);
  }

  started(queue: Uid, now: number): void {
    if (!this.isOpen) return;
    this.nextTrialAt = now + (this.#cooldownMs ?? TRIAL_EVERY_MS);
    if (!this.#triedNewest.delete(queue)) this.#triedNewest.add(queue);
  }

  failed(error: string, now: number): void {
    this.lastError = error;
    // Without a cooldown the first trial comes at once, so that a run of bad events costs the good ones no time.
    if (++this.#failures === this.#threshold) this.nextTrialAt = now + (this.#cooldownMs ?? 0);
  }

  close(): void {
    if (this.#failures === 0) return;
    this.#failures = 0;
    this.nextTrialAt = 0;
    this.#triedNewest.clear();
  }
}
