import { isObject, stringifyJson } from './json';
import { oneLine, shorten } from './text';

const QUOTED_LENGTH = 80;

/** Reasons reach the logs, so they quote one short value and never a part of the payload's structure. */
export function describeValue(value: unknown): string {
  if (value === undefined) return 'missing';
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (isObject(value)) return 'a map';
  return oneLine(stringifyJson(typeof value === 'string' ? shorten(value, QUOTED_LENGTH) : value));
}
