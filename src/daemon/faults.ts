import type { Clock } from '../base/clock';
import { messageOf } from '../base/errors';
import { oneLine } from '../base/text';
import { WorkLoop } from '../base/work-loop';
import type { Fault } from '../control/api';
import type { Secrets } from '../engine/secrets';
import type { Duty } from './duty';
import type { Journal } from './journal';

/** What the daemon itself is failing at now. No source or actor is to blame, so their health would not show it. */
export class Faults {
  readonly #clock: Clock;
  readonly #secrets: Secrets;
  readonly #journal: Journal;
  readonly #open = new Map<Duty, Fault>();

  constructor(clock: Clock, secrets: Secrets, journal: Journal) {
    this.#clock = clock;
    this.#secrets = secrets;
    this.#journal = journal;
    journal.duty = this.duty('Cannot hand entries to a logger', { stalls: false, quiet: true });
  }

  /** Each once, though many deliveries may fail to be recorded; those that stall events come first. */
  get current(): Fault[] {
    const oldest = new Map([...this.#open.values()].reverse().map((fault) => [fault.what, fault]));
    return [...oldest.values()].sort((a, b) => Number(b.stalls) - Number(a.stalls) || a.since - b.since);
  }

  /** One that is `quiet` leaves the logging to its owner. */
  duty(what: string, { stalls = true, quiet = false } = {}): Duty {
    const duty: Duty = {
      failed: (cause) => {
        const since = this.#open.get(duty)?.since ?? this.#clock.now();
        this.#open.set(duty, { what, error: oneLine(this.#secrets.redact(messageOf(cause))), since, stalls });
        if (!quiet) this.#journal.trouble('system.error', what, cause);
      },
      over: () => void this.#open.delete(duty),
    };
    return duty;
  }

  loop(what: string, step: () => Promise<number | undefined>, options?: { stalls: boolean }): WorkLoop {
    const { failed, over } = this.duty(what, options);
    return new WorkLoop(this.#clock, step, failed, over);
  }
}
