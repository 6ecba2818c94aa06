import { obtain } from '../../base/collections';
import type { SpendLimit } from '../../base/units';

/** What one run has cost so far. It counts from the time at which the run began. */
export interface RunCost {
  id: string;
  at: number;
  usd: number;
}

interface ChargedRun extends Omit<RunCost, 'usd'> {
  units: number;
}

/** Whole numbers, since ten runs of $0.10 must come to exactly $1. */
const UNITS_PER_USD = 1e6;

/** Adds up what an actor's runs have cost over the last span of its `spend`. */
export class SpendMeter {
  /** An apply may change it. What was spent still counts. */
  limit: SpendLimit;
  /** Oldest first. */
  readonly #runs: ChargedRun[] = [];
  readonly #byId = new Map<string, ChargedRun>();
  #total = 0;

  constructor(limit: SpendLimit) {
    this.limit = limit;
  }

  /** A run may be charged many times, as its cost grows or is read from the store. The highest figure counts. */
  charge({ id, at, usd }: RunCost, now: number): void {
    this.#forgetExpired(now);
    const units = Math.round(usd * UNITS_PER_USD);
    if (units <= 0 || this.#hasExpired({ at }, now)) return;
    const run = obtain(this.#byId, id, () => {
      const added = { id, at, units: 0 };
      this.#runs.splice(this.#runs.findLastIndex((each) => each.at <= at) + 1, 0, added);
      return added;
    });
    this.#total += Math.max(0, units - run.units);
    run.units = Math.max(units, run.units);
  }

  /** When enough has left the span for something to be left. 0 if that is so already. */
  get freeAt(): number {
    let over = this.#total - this.#limitUnits;
    if (over < 0) return 0;
    const last = this.#runs.find(({ units }) => {
      over -= units;
      return over < 0;
    });
    return (last?.at ?? 0) + this.limit.perMs;
  }

  spentUsd(now: number): number {
    return this.#spentUnits(now) / UNITS_PER_USD;
  }

  leftUsd(now: number): number {
    return Math.max(0, this.#limitUnits - this.#spentUnits(now)) / UNITS_PER_USD;
  }

  get #limitUnits(): number {
    return Math.round(this.limit.usd * UNITS_PER_USD);
  }

  #spentUnits(now: number): number {
    let spent = this.#total;
    for (const run of this.#runs) {
      if (!this.#hasExpired(run, now)) break;
      spent -= run.units;
    }
    return spent;
  }

  #forgetExpired(now: number): void {
    for (let oldest = this.#runs[0]; oldest && this.#hasExpired(oldest, now); oldest = this.#runs[0]) {
      this.#runs.shift();
      this.#byId.delete(oldest.id);
      this.#total -= oldest.units;
    }
  }

  #hasExpired({ at }: { at: number }, now: number): boolean {
    return at + this.limit.perMs <= now;
  }
}
