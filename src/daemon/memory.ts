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

/** For compressed bodies while they expand. Until it is done, each may turn out as large as a body can be. */
export const expansionPool = new MemoryPool(50 * MB);

/** For large events that are with a script, which may take its time. */
export const scriptPool = new MemoryPool(32 * MB);

export const MOST_BYTES = {
  /** Request bodies that are arriving, or wait for `largeEventPool`. */
  unparsed: 288 * MB,
  /** The part of `unparsed` that only small bodies may take. */
  keptForSmall: 32 * MB,
  /** Events that transforms are given in one turn, counted for each route, since each may make a copy. */
  transformed: 16 * MB,
  /** Wakes that are being delivered, to all actors together. */
  beingSent: 32 * MB,
  /** What one actor may be sent even when the others have used up `beingSent`. */
  beingSentAnyway: 2 * MB,
} as const;
