import type { Clock } from '../base/clock';
import { messageOf } from '../base/errors';
import { oneLine } from '../base/text';
import { WorkLoop } from '../base/work-loop';
import type { Fault } from '../control/api';
import type { Secrets } from '../engine/secrets';
import type { DaemonLog } from './daemon-log';
import type { FaultReporter } from './fault-reporter';

/** What the daemon itself is failing at now. No source or actor is to blame, so their health would not show it. */
export class Faults {
  readonly #clock: Clock;
  readonly #secrets: Secrets;
  readonly #daemonLog: DaemonLog;
  readonly #open = new Map<FaultReporter, Fault>();

  constructor(clock: Clock, secrets: Secrets, daemonLog: DaemonLog) {
    this.#clock = clock;
    this.#secrets = secrets;
    this.#daemonLog = daemonLog;
    daemonLog.faultReporter = this.reporter('Cannot hand entries to a logger', { stalls: false, quiet: true });
  }

  /**
   * Each fault is listed once, even if many deliveries meet it. Those that keep events from their actors come first.
   */
  get current(): Fault[] {
    const oldest = new Map([...this.#open.values()].reverse().map((fault) => [fault.what, fault]));
    return [...oldest.values()].sort((a, b) => Number(b.stalls) - Number(a.stalls) || a.since - b.since);
  }

  /** With `stalls`, events do not reach their actors while it fails. With `quiet`, the caller does the logging. */
  reporter(what: string, { stalls = true, quiet = false } = {}): FaultReporter {
    const faultReporter: FaultReporter = {
      failed: (cause, outcome) => {
        const since = this.#open.get(faultReporter)?.since ?? this.#clock.now();
        const fault: Fault = { what, error: oneLine(this.#secrets.redact(messageOf(cause))), since, stalls };
        if (outcome?.dropped) fault.dropped = true;
        this.#open.set(faultReporter, fault);
        if (!quiet) this.#daemonLog.report('system.error', what, cause);
      },
      clear: () => void this.#open.delete(faultReporter),
    };
    return faultReporter;
  }

  loop(what: string, step: () => Promise<number | undefined>, options?: { stalls: boolean }): WorkLoop {
    const { failed, clear } = this.reporter(what, options);
    return new WorkLoop(this.#clock, step, failed, clear);
  }
}
