// Polls a service through several feeds, each with its own window, and backs off together when it is rate-limited.
import { once } from 'node:events';
import type { Clock } from '../../base/clock';
import { messageOf } from '../../base/errors';
import type { Emission } from '../../graph/event';
import type { HttpResponse } from '../http/client';
import { TokenError } from '../http/token';
import type { Finding } from '../plugin';
import type { PollResult } from '../source';
import { Sweep, type Window } from './sweep';

export interface FeedsCursor {
  /** Where every feed begins, until the first poll has given each a window. */
  start?: number;
  feeds?: Record<string, Window>;
  /** Kept in the cursor so that a restart does not ask again too soon. */
  limited?: { until: number; times: number; reason: string };
}

export type Feed = (sweep: Sweep) => Promise<void>;

export interface Service {
  /** What the service's own clock said in its last reply. Ours may be wrong, so no window depends on it. */
  readonly time: number;
  /** Makes a cheap request, so that `time` is known. */
  askTime(): Promise<void>;
}

export interface PollingOptions {
  clock: Clock;
  lookbackMs: number;
  /** How late the service may list something without its being missed. */
  overlapMs?: number;
}

/** Every other feed would fail in the same way, so the poll ends here. */
export class ServiceRefusal extends Error {}

export class RateLimited extends ServiceRefusal {
  /** Undefined when the service did not say. */
  readonly waitMs: number | undefined;

  constructor(service: string, waitMs: number | undefined) {
    super(`${service}'s rate limit was reached`);
    this.waitMs = waitMs;
  }
}

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const REQUEST_TIMEOUT_MS = 30_000;

export class Poller {
  readonly #options: PollingOptions;
  /** Remembered across first polls that fail, which leave no cursor. */
  #start: number | undefined;

  constructor(options: PollingOptions) {
    this.#options = options;
  }

  /** A feed that fails keeps its place and what it had found. The poll throws only if no feed got anywhere. */
  async poll(saved: unknown, service: Service, feeds: Record<string, Feed>): Promise<PollResult> {
    const { clock, lookbackMs, overlapMs = 5 * MINUTE } = this.#options;
    const cursor = (saved ?? {}) as FeedsCursor;
    if (cursor.limited && clock.now() < cursor.limited.until) return paused([], cursor, cursor.limited);

    const sweeps = new Map<string, Sweep>();
    const failures = new Map<string, unknown>();
    const beginning = async (): Promise<number> => {
      const first = cursor.feeds === undefined;
      const known = first ? (cursor.start ?? this.#start) : undefined;
      if (known !== undefined) return known;
      await service.askTime();
      // Only the source's first poll looks back. A feed that is switched on later starts from the present.
      if (first) this.#start = service.time - lookbackMs;
      return first ? service.time - lookbackMs : service.time;
    };
    for (const name of Object.keys(feeds)) {
      const window = cursor.feeds?.[name] ?? { from: await beginning(), seen: {} };
      sweeps.set(name, new Sweep(window, service, overlapMs, clock));
    }
    for (const [name, sweep] of sweeps) {
      try {
        await feeds[name]?.(sweep);
      } catch (error) {
        failures.set(name, error);
        if (error instanceof ServiceRefusal) break;
      }
    }

    const events = inOrder([...sweeps.values()]);
    const next: FeedsCursor = { feeds: Object.fromEntries(Array.from(sweeps, ([name, { window }]) => [name, window])) };
    const last = [...failures.values()].at(-1);
    if (last instanceof RateLimited) {
      const times = (cursor.limited?.times ?? 0) + 1;
      const waitMs = Math.min(Math.max(last.waitMs ?? MINUTE * 2 ** (times - 1), 1000), HOUR);
      return paused(events, next, { until: clock.now() + waitMs, times, reason: last.message });
    }
    const stuck = last instanceof ServiceRefusal || failures.size === sweeps.size;
    if (last && stuck && events.length === 0) throw last;
    return {
      events,
      cursor: next,
      ...([...sweeps.values()].some(({ behind }) => behind) && { nextAt: clock.now() }),
      ...(last !== undefined && {
        problem: Array.from(failures, ([name, error]) => `${name}: ${messageOf(error)}`).join('; '),
      }),
    };
  }
}

function paused(events: Emission[], cursor: FeedsCursor, limited: NonNullable<FeedsCursor['limited']>): PollResult {
  const problem = `${limited.reason}; polling resumes at ${new Date(limited.until).toISOString()}`;
  return { events, cursor: { ...cursor, limited }, nextAt: limited.until, problem };
}

/** Oldest first, and once each where two feeds found the same thing. */
function inOrder(sweeps: Sweep[]): Emission[] {
  const found = sweeps.flatMap((sweep) => sweep.found).sort((a, b) => a.at - b.at);
  return [...new Map(found.map(({ event }) => [event.happening ?? event, event])).values()];
}

/** OrgLoop 0.7.9 kept the time up to which it had emitted, and the epoch for none. */
export function adoptTime(checkpoint: string): FeedsCursor | undefined {
  const time = Date.parse(checkpoint);
  return time > 0 ? { start: time + 1 } : undefined;
}

/** The time on a reply's `Date` header. */
export function timeOf({ headers }: HttpResponse, clock: Clock): number {
  return Date.parse(String(headers.date)) || clock.now();
}

/** Gives one request a time limit of its own, so that an endpoint that hangs does not take the whole poll. */
export async function withinTime<T>(
  clock: Clock,
  outer: AbortSignal | undefined,
  request: (signal: AbortSignal) => Promise<T>,
  ms = REQUEST_TIMEOUT_MS,
): Promise<T> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  const { signal } = controller;
  const abort = (): void => controller.abort(outer?.reason ?? new Error(`no reply within ${ms / 1000}s`));
  const cancel = clock.after(ms, abort);
  outer?.addEventListener('abort', abort);
  try {
    // The request may be waiting for a `token_command`, which is shared and so runs on.
    return await Promise.race([request(signal), once(signal, 'abort').then(() => Promise.reject(signal.reason))]);
  } finally {
    cancel();
    outer?.removeEventListener('abort', abort);
  }
}

/** Only a bad credential is an error: a service that is down or busy may recover by itself. */
export function failedProbe(error: unknown, fix: string): Finding {
  const detail = messageOf(error);
  const refused = error instanceof ServiceRefusal ? !(error instanceof RateLimited) : error instanceof TokenError;
  return refused
    ? { category: 'credential', status: 'error', detail, fix }
    : { category: 'service', status: 'warning', detail };
}
