import { isObject, type JsonObject } from './json';

/** The steps of a dot path, split once so that reading it per event is cheap. */
export type Path = readonly string[];

export function splitPath(path: string): Path {
  return path.split('.');
}

/** Follows own properties only, so `__proto__` and `constructor` are keys like any other. Lists have `length`. */
export function readPath(root: unknown, path: Path): unknown {
  let value = root;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as JsonObject)[step];
  }
  return value;
}

/** A copy of `root` with `value` at `path`. What lies off the path is shared; a missing or scalar step becomes a map. */
export function withPath<T>(root: T, path: Path, value: unknown, depth = 0): T {
  const step = path[depth];
  if (step === undefined) return value as T;
  const child = withPath(readPath(root, [step]), path, value, depth + 1);
  if (Array.isArray(root) && /^\d+$/.test(step) && Number(step) <= root.length) {
    return root.toSpliced(Number(step), 1, child) as T;
  }
  return { ...(isObject(root) ? root : undefined), [step]: child } as T;
}
