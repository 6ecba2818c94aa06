// What the stages of a daemon may hold at once. They share one heap, so these belong to the process.
import { MemoryPool } from '../base/memory-pool';

const MB = 1024 * 1024;

export const SMALL_BYTES = 64 * 1024;

/**
 * For parsing and writing large events, which takes up to twenty times their bytes. Nobody may wait for it during a
 * turn. Stored events go before new ones, so it is the senders who wait.
 */
export const largeEventPool = new MemoryPool(4 * MB);

/** The same for small bodies, so that they never wait behind large ones. */
export const smallBodyPool = new MemoryPool(4 * MB);

/** For large events that are with a script, which may take its time. */
export const scriptPool = new MemoryPool(32 * MB);

export const MOST_BYTES = {
  /** Of bodies that are arriving, or wait for `largeEventPool`. */
  unparsed: 288 * MB,
  /** Of those, what only small ones may take. */
  keptForSmall: 32 * MB,
  /** That transforms are given in one turn, since each route may make a copy. */
  transformed: 16 * MB,
  /** Of wakes in flight, to all actors together. */
  inFlight: 32 * MB,
  /** What an actor may have in flight even when others have taken all that. */
  inFlightAnyway: 2 * MB,
} as const;
