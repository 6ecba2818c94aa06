import { type Clock, sleep } from '../base/clock';
import { messageOf } from '../base/errors';
import { oneLine } from '../base/text';
import type { ControlApi } from '../control/api';
import { timestampOf } from '../engine/envelope';
import type { Secrets } from '../engine/secrets';
import { LOG_LEVELS, type LogEntry, type LogLevel, PHASES, type Phase } from '../graph/log-entry';
import type { DescribeReason } from '../graph/reason';
import type { Logger } from '../sdk/logger';
import type { FaultReporter } from './fault-reporter';

const TAIL_LENGTH = 5000;
const TAIL_WAIT_MS = 20_000;
/** The same problem is reported once in this time, not once per event. */
const REPEAT_MS = 30_000;

export interface LogSettings {
  loggers: readonly Logger[];
  /** Some logger already prints to the daemon's own output. */
  onConsole: boolean;
  level: LogLevel;
  project: string;
}

/** Hands log entries to the loggers, and to whoever follows the log. */
export class DaemonLog {
  /** Is told when a logger throws, and when it works again. */
  faultReporter: FaultReporter | undefined;
  /** For the entries and system events that give a reason in words. */
  readonly describeReason: DescribeReason;
  readonly #clock: Clock;
  readonly #secrets: Secrets;
  readonly #reported = new Map<string, number>();
  #logSettings: LogSettings = { loggers: [], onConsole: false, level: 'debug', project: '' };
  #tail: LogEntry[] = [];
  #position = 0;
  #failing: Logger | undefined;
  #followedUntil = 0;
  #arrival: AbortController | undefined;

  constructor(clock: Clock, secrets: Secrets, describeReason: DescribeReason) {
    this.describeReason = describeReason;
    this.#clock = clock;
    this.#secrets = secrets;
  }

  set logSettings(logSettings: LogSettings) {
    this.#logSettings = logSettings;
    this.faultReporter?.clear();
  }

  /** Whether a logger or `logs --follow` would get an entry. If not, callers need not make any. */
  get isRead(): boolean {
    return this.#logSettings.loggers.length > 0 || this.#followedUntil > this.#clock.now();
  }

  /** The entry's text must already be free of secrets. */
  readonly log = (entry: LogEntry): void => {
    const { loggers, level, project } = this.#logSettings;
    entry.module = project;
    if (this.#followedUntil > 0) this.keep(entry);
    // No log level keeps the audit trail from the loggers.
    const isFiltered = level !== 'debug' && entry.phase !== 'audit';
    if (isFiltered && LOG_LEVELS.indexOf(PHASES[entry.phase]) < LOG_LEVELS.indexOf(level)) return;
    for (const logger of loggers) {
      try {
        logger.log(entry);
        if (logger === this.#failing) this.faultReporter?.clear();
      } catch (error) {
        this.#failing = logger;
        this.faultReporter?.failed(error);
        const message = `A logger failed: ${this.#secrets.redact(messageOf(error))}`;
        if (this.#isNews(message)) this.#print(message);
      }
    }
  };

  /** An entry about no event in particular. */
  note(phase: Phase, fields: Partial<LogEntry> = {}): void {
    this.log({ timestamp: timestampOf(this.#clock.now()), event_id: '', trace_id: '', phase, ...fields });
  }

  /** Logs an error or a warning, and prints it too unless a logger does, so that it is seen even with no logger. */
  report(
    phase: 'system.error' | 'system.warning',
    about: string,
    cause: unknown,
    fields: Partial<LogEntry> = {},
  ): void {
    const message = oneLine(this.#secrets.redact(`${about}: ${messageOf(cause)}`), 2000);
    if (!this.#isNews(message)) return;
    this.note(phase, { ...fields, result: phase === 'system.error' ? 'error' : 'warning', error: message });
    if (!this.#logSettings.onConsole) this.#print(message);
  }

  async tail({ after }: { after?: number }): ReturnType<ControlApi['tail']> {
    if (this.peek(after).position === after) {
      this.#arrival ??= new AbortController();
      await sleep(this.#clock, TAIL_WAIT_MS, this.#arrival.signal);
    }
    return this.peek(after);
  }

  /** `tail`, without the wait. */
  peek(after: number | undefined): Awaited<ReturnType<ControlApi['tail']>> {
    this.#followedUntil = this.#clock.now() + 2 * TAIL_WAIT_MS;
    if (after === undefined || after > this.#position) return { entries: [], position: this.#position, missed: 0 };
    const entries = after < this.#position ? this.#tail.slice(after - this.#position) : [];
    return { entries, position: this.#position, missed: this.#position - after - entries.length };
  }

  /** Keeps an entry for `logs --follow`, without giving it to the loggers. */
  keep(entry: LogEntry): void {
    this.#position++;
    if (this.#tail.push(entry) > 2 * TAIL_LENGTH) this.#tail = this.#tail.slice(TAIL_LENGTH);
    if (this.#followedUntil < this.#clock.now()) {
      this.#tail = [];
      this.#followedUntil = 0;
    }
    this.#arrival?.abort();
    this.#arrival = undefined;
  }

  #isNews(message: string): boolean {
    const now = this.#clock.now();
    if (now - (this.#reported.get(message) ?? -REPEAT_MS) < REPEAT_MS) return false;
    if (this.#reported.size > 200) this.#reported.clear();
    this.#reported.set(message, now);
    return true;
  }

  #print(message: string): void {
    process.stderr.write(`${timestampOf(this.#clock.now())} ${oneLine(message, 2000)}\n`);
  }
}
