import type { Rate } from './units';

/** When a budget was spent, oldest first. A pair stands for `count` wakes, and has the time of the last of them. */
export type Spent = (number | [at: number, count: number])[];

/** A larger budget is counted in this many steps, so that keeping it costs no more than keeping a small one. */
const STEPS = 200;

/** Allows no more than `count` wakes in any span of `perMs`. */
export class Budget {
  readonly #rate: Rate | undefined;
  /** Oldest first, and only as many as it takes to use up the budget. */
  readonly #steps: { at: number; count: number }[] = [];
  #total = 0;

  constructor(rate: Rate | undefined, spent: Readonly<Spent> = []) {
    this.#rate = rate;
    for (const each of spent) {
      if (typeof each === 'number') this.spend(each);
      else this.spend(...each);
    }
  }

  /** When it next allows a wake. */
  get freeAt(): number {
    const [oldest] = this.#steps;
    return oldest && this.#rate && this.#total >= this.#rate.count ? oldest.at + this.#rate.perMs : 0;
  }

  /** Times may come out of order, since runs do not end in the order that they began. */
  spend(at: number, count = 1): void {
    if (!this.#rate) return;
    const steps = this.#steps;
    const size = Math.ceil(this.#rate.count / STEPS);
    const place = steps.findLastIndex((step) => step.at <= at) + 1;
    const open = [steps[place - 1], steps[place]].find((step) => step && step.count + count <= size);
    if (open) {
      open.at = Math.max(open.at, at);
      open.count += count;
    } else steps.splice(place, 0, { at, count });
    this.#total += count;
    while (steps[0] && this.#total - steps[0].count >= this.#rate.count) this.#total -= steps.shift()?.count ?? 0;
  }

  /** How many it allows at once, counting no further than `upTo`. */
  allowance(now: number, upTo: number): number {
    if (!this.#rate) return upTo;
    let allowed = this.#rate.count - this.#total;
    for (const { at, count } of this.#steps) {
      if (allowed >= upTo || at + this.#rate.perMs > now) break;
      allowed += count;
    }
    return Math.max(0, Math.min(allowed, upTo));
  }

  /** What still counts at `now`. */
  spent(now: number): Spent {
    const since = now - (this.#rate?.perMs ?? 0);
    return this.#steps.filter(({ at }) => at > since).map(({ at, count }) => (count === 1 ? at : [at, count]));
  }
}
