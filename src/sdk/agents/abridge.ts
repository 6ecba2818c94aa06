import { isObject } from '../../base/json';
import { shorten } from '../../base/text';

/** A copy of `value` with no text longer than `characters`, and no list or map with more than `entries`. */
export function abridge(value: unknown, characters: number, entries: number): unknown {
  if (typeof value === 'string') return shorten(value, characters);
  const inner = (each: unknown): unknown => abridge(each, characters, entries);
  if (Array.isArray(value)) return value.slice(0, entries).map(inner);
  if (!isObject(value)) return value;
  const kept = Object.entries(value).slice(0, entries);
  return Object.fromEntries(kept.map(([key, each]) => [shorten(key, characters), inner(each)]));
}
