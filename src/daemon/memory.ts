// What the stages of a daemon may hold at once. They share one heap, so these belong to the process.
import { Room } from '../base/room';

const MB = 1024 * 1024;

export const SMALL_BYTES = 64 * 1024;

/**
 * For parsing and writing large events, which takes up to twenty times their bytes. Nobody may wait for it during a
 * turn. Stored events go before new ones, so it is the senders who wait.
 */
export const workroom = new Room(4 * MB);

/** The same for small bodies, so that they never wait behind large ones. */
export const smallRoom = new Room(4 * MB);

/** For large events that are with a script, which may take its time. */
export const scriptRoom = new Room(32 * MB);

export const MOST_BYTES = {
  /** Of bodies that are arriving, or wait for the workroom. */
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
