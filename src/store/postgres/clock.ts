import { type Clock, systemClock } from '../../base/clock';

export const SERVER_TIME = '(extract(epoch FROM clock_timestamp()) * 1000)::float8';

/** The server's time, carried forward between readings by a timer that no change of this machine's clock moves. */
export class ServerClock implements Clock {
  readonly after = systemClock.after;
  #offset = 0;

  now(): number {
    return Math.floor(performance.now() + this.#offset);
  }

  /** The server read its time at some moment of the round trip, so the estimate moves only as far as it must. */
  async sync(read: () => Promise<number>): Promise<void> {
    const sentAt = performance.now();
    const time = await read();
    this.#offset = Math.min(Math.max(this.#offset, time - performance.now()), time - sentAt);
  }
}
