import { ExactNumber, isObject } from '../base/json';

/** Whether two values are the same once written as JSON, where key order, prototypes and undefined keys are lost. */
export function sameValue(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) {
    return Array.isArray(b) && a.length === b.length && a.every((each, index) => sameValue(each, b[index]));
  }
  if (a instanceof ExactNumber) return b instanceof ExactNumber && String(a) === String(b);
  if (!isObject(a) || !isObject(b)) return false;
  for (const key in a) if (!sameValue(a[key], own(b, key))) return false;
  for (const key in b) if (!Object.hasOwn(a, key) && b[key] !== undefined) return false;
  return true;
}

export function own<Value>(map: Readonly<Record<string, Value>> | undefined, key: string): Value | undefined {
  return map && Object.hasOwn(map, key) ? map[key] : undefined;
}
