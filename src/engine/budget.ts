import type { Rate } from '../base/units';
import type { Spending } from '../graph/ledger';
import type { Uid } from '../graph/revision';

/** Allows no more than `count` wakes in any span of `perMs`. */
export class Budget {
  readonly #rate: Rate | undefined;
  readonly #times: number[];

  constructor(rate: Rate | undefined, times: readonly number[] = []) {
    this.#rate = rate;
    this.#times = rate ? [...times] : [];
  }

  /** When it next allows a wake. */
  get freeAt(): number {
    const oldest = this.#rate && this.#times.at(-this.#rate.count);
    return oldest === undefined || !this.#rate ? 0 : oldest + this.#rate.perMs;
  }

  spend(now: number): void {
    if (this.#rate && this.#times.push(now) > 2 * this.#rate.count) this.#times.splice(0, this.#rate.count);
  }

  /** How many it allows at once, counting no further than `upTo`. */
  allowance(now: number, upTo: number): number {
    if (!this.#rate) return upTo;
    const { count, perMs } = this.#rate;
    let allowed = 0;
    while (allowed < Math.min(upTo, count) && (this.#times.at(allowed - count) ?? -perMs) + perMs <= now) allowed++;
    return allowed;
  }

  spending(route: Uid, now: number): Spending {
    const since = now - (this.#rate?.perMs ?? 0);
    return { route, times: this.#times.filter((time) => time > since), freeAt: this.freeAt };
  }
}
