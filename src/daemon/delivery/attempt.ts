import type { Cancel, Clock } from '../../base/clock';
import { messageOf } from '../../base/errors';
import { describeDuration } from '../../base/units';
import type { Attempt, Delivery, Wake } from '../../sdk/actor';
import type { RunRecorder } from '../runs/recorder';
import type { LiveActor } from '../topology';

/** After an abort, how long an actor has to end its work and say what happened. */
const WIND_DOWN_MS = 10_000;
/** A `Retry-After` cannot hold back an actor for longer than this. */
const LONGEST_RETRY_AFTER_MS = 6 * 3_600_000;

/** One try at delivering a wake. Its result always comes, whatever the actor does. */
export class RunningAttempt implements Attempt {
  readonly result: Promise<Delivery>;
  /** The daemon cut it short for reasons of its own, so a failure says nothing about the actor. */
  interrupted = false;
  readonly transcribe: Attempt['transcribe'];
  readonly watchProgress: Attempt['watchProgress'];
  readonly openTools: Attempt['openTools'];
  readonly maxCostUsd: number | undefined;
  readonly #clock: Clock;
  #finish!: (delivery: Delivery) => void;
  #cancelTimer: Cancel;
  readonly #listeners: ((reason: Error) => void)[] = [];
  #controller: AbortController | undefined;
  #reason: Error | undefined;
  #ended = false;

  constructor(
    { instance, timeoutMs }: LiveActor,
    wake: Wake,
    clock: Clock,
    run: RunRecorder | undefined,
    maxCostUsd: number | undefined,
  ) {
    this.maxCostUsd = maxCostUsd;
    this.transcribe = run?.transcribe;
    this.watchProgress = run?.watchProgress;
    this.openTools = run?.tools.open;
    this.#clock = clock;
    this.#cancelTimer = clock.after(timeoutMs, () =>
      this.#abort(`no answer in ${describeDuration(timeoutMs)}`, 'TimeoutError'),
    );
    this.result = new Promise((resolve) => {
      this.#finish = (delivery) => {
        this.#ended = true;
        // V8 may keep this list until its next full collection, and through it the whole request and reply.
        this.#listeners.length = 0;
        this.#cancelTimer();
        if (delivery.status === 'retry' && delivery.retryAfterMs) {
          delivery.retryAfterMs = Math.min(Math.ceil(delivery.retryAfterMs), LONGEST_RETRY_AFTER_MS);
        }
        if (delivery.status === 'retry' && this.timedOut) delivery.cause ??= 'timeout';
        resolve(delivery);
      };
    });
    const fail = (error: unknown): void => this.#finish({ status: 'retry', reason: messageOf(this.#reason ?? error) });
    try {
      instance.deliver(wake, this).then(this.#finish, fail);
    } catch (error) {
      fail(error);
    }
  }

  get timedOut(): boolean {
    return this.#reason?.name === 'TimeoutError';
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      const controller = new AbortController();
      this.#controller = controller;
      this.onAbort((reason) => controller.abort(reason));
    }
    return this.#controller.signal;
  }

  onAbort(listener: (reason: Error) => void): void {
    if (this.#reason) listener(this.#reason);
    else this.#listeners.push(listener);
  }

  interrupt(why: string): void {
    if (this.#reason || this.#ended) return;
    this.interrupted = true;
    this.#abort(why, 'AbortError');
  }

  #abort(why: string, name: string): void {
    this.#reason = new DOMException(why, name);
    this.#cancelTimer();
    this.#cancelTimer = this.#clock.after(WIND_DOWN_MS, () => this.#finish({ status: 'retry', reason: why }));
    for (const listener of this.#listeners) listener(this.#reason);
  }
}
