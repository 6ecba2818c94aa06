// How a reason is kept in a column.

import { outcomeReasonOfFormat1, wakeReasonOfFormat1 } from '../graph/format-1';
import type { Reason } from '../graph/reason';
import type { WakeState } from '../graph/records';

/**
 * Comes before the JSON. Format 1 kept one line of words in the same columns, which could look like JSON if a plugin
 * wrote it, but never held a line break.
 */
const DATA_MARK = '\n';

export function encodeReason(reason: Reason | undefined): string | null {
  return reason === undefined ? null : DATA_MARK + JSON.stringify(reason);
}

/** `steps` are those of the same outcome. */
export function decodeOutcomeReason(column: string | null, steps: string | null): Reason | undefined {
  if (column === null) return undefined;
  return column.startsWith(DATA_MARK) ? JSON.parse(column) : outcomeReasonOfFormat1(column, JSON.parse(steps ?? '[]'));
}

/** `state` is the one that the wake was left in when the column was written. */
export function decodeWakeReason(column: string | null, state: WakeState): Reason | undefined {
  if (!column) return undefined;
  return column.startsWith(DATA_MARK) ? JSON.parse(column) : wakeReasonOfFormat1(column, state);
}
