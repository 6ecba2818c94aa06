import { sleep } from '../../base/clock';
import { UserError } from '../../base/errors';
import type { AppliedState, DaemonStatus } from '../../control/api';
import type { Graph } from '../../graph/graph';
import type { Health } from '../../health/finding';
import { healthOf } from '../../health/health';
import { readThroughDaemon, type StoredStatus } from '../../health/stored';
import { requireDaemon } from '../daemon/connect';
import type { Host } from '../host';

/** What the daemon is doing at one moment. Rates are per second, since the frame before. */
export interface TopFrame {
  daemon: DaemonStatus;
  stored: StoredStatus;
  health: Health;
  rates: { sources: Record<string, number>; routes: Record<string, number>; actors: Record<string, number> };
}

const NOTHING_STORED: StoredStatus = {
  serial: 0,
  backlog: { unrouted: 0, routes: [], cursors: [], paused: [] },
  stuck: [],
  recent: [],
  runs: [],
  lastDay: [],
};
const FRAME_MS = 1000;
const RECENT_EVENTS = 30;
/** Counting a large backlog takes the daemon a while, so it is asked to at most this share of the time. */
const COUNTING_SHARE = 0.03;

/** A frame at once, with no rates yet, and then one a second. */
async function* watchDaemon(host: Host, signal: AbortSignal): AsyncGenerator<TopFrame> {
  const { clock } = host;
  const api = await requireDaemon(host);
  let before: DaemonStatus | undefined;
  let stored = NOTHING_STORED;
  let countAgainAt = 0;
  while (!signal.aborted) {
    const began = clock.now();
    const daemon = await api.status();
    if (began >= countAgainAt) {
      const asked = clock.now();
      stored = (await readThroughDaemon(api, daemon, RECENT_EVENTS)) ?? NOTHING_STORED;
      countAgainAt = stored === NOTHING_STORED ? 0 : asked + (clock.now() - asked) / COUNTING_SHARE;
    }
    const seconds = before ? Math.max(daemon.now - before.now, 1) / 1000 : Number.POSITIVE_INFINITY;
    const rates = <T extends { name: string }>(
      pick: (status: DaemonStatus) => T[],
      count: (item: T) => number,
    ): Record<string, number> => {
      const earlier = new Map((before ? pick(before) : []).map((item) => [item.name, count(item)]));
      return Object.fromEntries(
        pick(daemon).map((item) => [item.name, Math.max(0, count(item) - (earlier.get(item.name) ?? 0)) / seconds]),
      );
    };
    yield {
      daemon,
      stored,
      health: healthOf(daemon, stored),
      rates: {
        sources: rates(
          ({ sources }) => sources,
          ({ events }) => events,
        ),
        routes: rates(
          ({ routes }) => routes,
          ({ matched }) => matched,
        ),
        actors: rates(
          ({ actors }) => actors,
          ({ delivered }) => delivered,
        ),
      },
    };
    before = daemon;
    await sleep(clock, FRAME_MS, signal);
  }
}

/** Like `watchDaemon`, but it outlasts the daemon: while none answers, it gives the reason once a second. */
export async function* followDaemon(host: Host, signal: AbortSignal): AsyncGenerator<TopFrame | { lost: string }> {
  while (!signal.aborted) {
    try {
      yield* watchDaemon(host, signal);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      yield { lost: error.message };
      await sleep(host.clock, FRAME_MS, signal);
    }
  }
}

/** What runs, to lay beside the routes that the YAML declares. */
export interface LiveRoutes extends TopFrame {
  applied: Graph;
}

/** Undefined while no daemon answers. */
export async function* followRoutes(host: Host, signal: AbortSignal): AsyncGenerator<LiveRoutes | undefined> {
  let state: AppliedState | undefined;
  for await (const frame of followDaemon(host, signal)) {
    if ('lost' in frame) state = undefined;
    // A daemon that goes between the two requests is reported by the next frame.
    else if (state?.serial !== frame.daemon.serial)
      state = await requireDaemon(host)
        .then((api) => api.state())
        .catch(() => undefined);
    yield state && !('lost' in frame) ? { ...frame, applied: state.graph } : undefined;
  }
}

/** The first frame that has rates. */
export async function sampleDaemon(host: Host): Promise<TopFrame> {
  const frames = watchDaemon(host, new AbortController().signal);
  await frames.next();
  return (await frames.next()).value as TopFrame;
}
