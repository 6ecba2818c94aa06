import { parseDuration } from '../../base/units';
import { DEFAULTS } from '../../graph/defaults';
import type { DeliverySpec } from '../../graph/specs';

/** With no `cooldown` given, it starts short, so that a blip costs little, and doubles while the actor stays down. */
const COOLDOWN_MS = { first: 1000, longest: 30_000 };

/** After several failures in a row, lets one attempt through at a time, with a pause after each, until one works. */
export class Breaker {
  readonly #threshold: number;
  readonly #fixedCooldownMs: number | undefined;
  #failures = 0;
  #cooldownMs = 0;
  /** No attempt starts before this. */
  blockedUntil = 0;

  constructor({ failure_threshold, cooldown }: NonNullable<DeliverySpec['circuit_breaker']> = {}) {
    this.#threshold = failure_threshold ?? DEFAULTS.circuit_breaker.failure_threshold;
    this.#fixedCooldownMs = cooldown === undefined ? undefined : parseDuration(cooldown);
  }

  get isOpen(): boolean {
    return this.#failures >= this.#threshold;
  }

  /** How many attempts may start, of `wanted`. */
  allowance(now: number, wanted: number, inFlight: number): number {
    if (now < this.blockedUntil) return 0;
    return this.isOpen ? Math.min(wanted, inFlight === 0 ? 1 : 0) : wanted;
  }

  /** The actor answered, even if to refuse that one wake. */
  answered(): void {
    if (this.isOpen) this.blockedUntil = 0;
    this.#failures = 0;
    this.#cooldownMs = 0;
  }

  /** An actor that asks for a pause gets it for all its wakes. */
  failed(now: number, retryAfterMs = 0): void {
    this.#failures++;
    // Attempts that were already under way fail together, and count as one for the length of the pause.
    if (this.isOpen && now >= this.blockedUntil) {
      this.#cooldownMs =
        this.#fixedCooldownMs ?? Math.min(this.#cooldownMs * 2 || COOLDOWN_MS.first, COOLDOWN_MS.longest);
      this.blockedUntil = now + this.#cooldownMs;
    }
    if (retryAfterMs > 0) this.blockedUntil = Math.max(this.blockedUntil, now + retryAfterMs);
  }
}
