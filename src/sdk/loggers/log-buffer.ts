import type { Cancel } from '../../base/clock';
import { messageOf } from '../../base/errors';
import { counted } from '../../base/text';
import type { LogEntry } from '../../graph/log-entry';
import type { Logger } from '../logger';
import type { PluginContext } from '../plugin';

export interface LogSink {
  /** A write starts once this many entries wait, or the first of them has waited `flushMs`. */
  flushCount: number;
  flushMs: number;
  /** The most entries in one write. Default: 4,096. */
  batchSize?: number;
  /** The most entries that may wait. Default: 50,000. */
  capacity?: number;
  /** One runs at a time, and must end when `signal` aborts. It may give the number that it took, if not all. */
  write(entries: readonly LogEntry[], signal: AbortSignal): Promise<number | undefined> | Promise<void>;
}

/** Thrown by `write` when trying again needs a certain wait, or cannot help. Any other error is tried again. */
export class LogRefusal extends Error {
  override readonly name = 'LogRefusal';
  readonly retry: { afterMs?: number } | 'never';
  /** How many entries are lost, if the destination kept the rest. */
  readonly lost: number | undefined;

  constructor(message: string, retry: LogRefusal['retry'], lost?: number) {
    super(message);
    this.retry = retry;
    this.lost = lost;
  }
}

const WRITE_LIMIT_MS = 10_000;
const CLOSE_LIMIT_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;
/** A warning is itself a log entry, so a failing logger that warned each time would feed itself. */
const WARNING_GAP_MS = 60_000;

/** What every logger shares: entries wait in bounded memory and go out in order, however the destination behaves. */
export class LogBuffer implements Logger {
  readonly #sink: LogSink;
  readonly #context: PluginContext;
  readonly #capacity: number;
  readonly #flushCount: number;
  readonly #waiting: LogEntry[] = [];
  #writing: Promise<void> | undefined;
  #attempt: AbortController | undefined;
  #cancelTimer: Cancel | undefined;
  #failures = 0;
  #dropped = 0;
  #problem: string | undefined;
  #warnedAt = Number.NEGATIVE_INFINITY;
  #closed = false;

  constructor(sink: LogSink, context: PluginContext) {
    this.#sink = sink;
    this.#context = context;
    this.#capacity = sink.capacity ?? 50_000;
    this.#flushCount = Math.max(1, Math.min(sink.flushCount, this.#capacity));
  }

  log(entry: LogEntry): void {
    if (this.#closed) return;
    if (this.#waiting.length >= this.#capacity) this.#dropped++;
    else this.#waiting.push(entry);
    if (!this.#writing && this.#failures === 0) this.#schedule();
  }

  /** Makes one last try, for a bounded time. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#context.failing?.();
    this.#cancelTimer?.();
    // On real time, since nothing would move a simulated clock while we wait.
    let timer: NodeJS.Timeout | undefined;
    const timeUp = new Promise((resolve) => {
      timer = setTimeout(resolve, CLOSE_LIMIT_MS);
    });
    await Promise.race([this.#writing ?? this.#flush(), timeUp]);
    clearTimeout(timer);
    this.#dropped += this.#waiting.splice(0).length;
    this.#attempt?.abort();
    this.#warnedAt = Number.NEGATIVE_INFINITY;
    this.#report();
  }

  #schedule(): void {
    if (this.#waiting.length >= this.#flushCount) void this.#flush();
    else if (this.#waiting.length > 0) this.#cancelTimer ??= this.#flushAfter(this.#sink.flushMs);
  }

  #flushAfter(ms: number): Cancel {
    return this.#context.clock.after(ms, () => void this.#flush());
  }

  #flush(): Promise<void> {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    // Starting on the next tick lets a burst of entries share the write.
    this.#writing = new Promise(process.nextTick).then(() => this.#drain());
    return this.#writing;
  }

  async #drain(): Promise<void> {
    let pauseMs: number | undefined;
    let due = this.#waiting.length;
    while (pauseMs === undefined && (this.#closed ? this.#waiting.length : due) > 0) {
      const batch = this.#waiting.slice(0, this.#sink.batchSize ?? 4096);
      let taken = 0;
      try {
        taken = await this.#write(batch);
        this.#failures = 0;
        this.#context.failing?.();
      } catch (error) {
        this.#problem = messageOf(error);
        const { retry = {}, lost = batch.length }: Partial<LogRefusal> = error instanceof LogRefusal ? error : {};
        if (!this.#closed) this.#context.failing?.(this.#problem, { dropped: retry === 'never' });
        if (retry === 'never') {
          taken = batch.length;
          this.#dropped += lost;
        } else pauseMs = Math.max(retry.afterMs ?? 0, Math.min(1000 * 2 ** this.#failures++, LONGEST_PAUSE_MS));
      }
      this.#waiting.splice(0, taken);
      due -= taken;
    }
    if (this.#closed) return;
    this.#report();
    this.#writing = undefined;
    if (pauseMs !== undefined) this.#cancelTimer = this.#flushAfter(pauseMs);
    else {
      this.#failures = 0;
      this.#schedule();
    }
  }

  async #write(batch: readonly LogEntry[]): Promise<number> {
    const attempt = new AbortController();
    this.#attempt = attempt;
    const cancel = this.#context.clock.after(WRITE_LIMIT_MS, () => attempt.abort(new Error('no reply within 10s')));
    try {
      return (await this.#sink.write(batch, attempt.signal)) ?? batch.length;
    } catch (error) {
      throw attempt.signal.aborted ? attempt.signal.reason : error;
    } finally {
      cancel();
      this.#attempt = undefined;
    }
  }

  #report(): void {
    const now = this.#context.clock.now();
    if ((!this.#problem && this.#dropped === 0) || now - this.#warnedAt < WARNING_GAP_MS) return;
    const cause = this.#problem ? `could not write: ${this.#problem}` : 'could not keep up';
    const loss = this.#dropped > 0 ? `; it dropped ${counted(this.#dropped, 'entry', 'entries')}` : '';
    this.#warnedAt = now;
    this.#problem = undefined;
    this.#dropped = 0;
    this.#context.warn(cause + loss);
  }
}
