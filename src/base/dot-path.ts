// The one grammar of paths: `payload.author.login`, `payload.changes[0].name`, `payload.fields["System.State"]`.
import { UserError } from './errors';
import { isObject, type JsonObject } from './json';
import { LIMITS } from './limits';
import { oneLine } from './text';

/** The steps of a dot path, split once so that reading it per event is cheap. */
export type Path = readonly string[];

/** Nearly every path looks like this, and needs no closer look. */
const ORDINARY = new RegExp(`^[\\w-]+(?:\\.[\\w-]+){0,${LIMITS.jsonDepth - 1}}$`);
/** A key after a dot, a position in brackets, or a key in brackets and quotes. */
const STEP = /(?:^|(?<!^)\.)([^.[\]]+)|\[(0|[1-9]\d*)\]|\[("(?:[^"\\]|\\.)*")\]|\['([^']*)'\]/y;
/** Other tools' ways to quote, escape and search. Taken as plain keys, they would silently match nothing. */
const FOREIGN_KEY = /^["'“‘\s]|["”\s\\]$|^\*+$/;
const NEEDS_QUOTES = /^$|[\s.[\]"'“”‘\\{}|()*]/;

/** Reads a path that a person wrote, or throws a `UserError` that says how to write it. */
export function parsePath(text: string): Path {
  const steps = stepsIn(text);
  if (steps) return steps;
  throw new UserError('bad-path', `"${oneLine(text, 200)}" is not a dot path`, adviceOn(text));
}

export function isPath(text: string): boolean {
  return stepsIn(text) !== undefined;
}

/** The one spelling of a path that a person wrote. Throws as `parsePath` does. */
export function canonicalPath(text: string): string {
  if (ORDINARY.test(text)) return text;
  const steps = parsePath(text);
  return text.includes('[') ? joinPath(steps) : text;
}

/** For a path that the compiler has passed. A graph stored in format 1 may have any brackets, as part of a key. */
export function splitPath(text: string): Path {
  return (text.includes('[') && stepsIn(text)) || text.split('.');
}

/** The text that `parsePath` reads as these steps. */
export function joinPath(path: Path): string {
  return path
    .map((step, index) => (NEEDS_QUOTES.test(step) ? `[${JSON.stringify(step)}]` : index === 0 ? step : `.${step}`))
    .join('');
}

function stepsIn(text: string): Path | undefined {
  const steps: string[] = [];
  STEP.lastIndex = 0;
  do {
    const [, bare, position, doubleQuoted, singleQuoted] = STEP.exec(text) ?? [];
    const step = doubleQuoted === undefined ? (bare ?? position ?? singleQuoted) : unquote(doubleQuoted);
    if (step === undefined || (bare && FOREIGN_KEY.test(bare)) || steps.length === LIMITS.jsonDepth) return undefined;
    steps.push(step);
  } while (STEP.lastIndex < text.length);
  return steps;
}

function unquote(quoted: string): string | undefined {
  try {
    return JSON.parse(quoted);
  } catch {
    // JSON has no such escape, so the path is malformed.
    return undefined;
  }
}

function adviceOn(text: string): string {
  if (/\[(?:\*?\]|[?:-])|(?:^|\.)\*/.test(text)) {
    return 'A path names one value, as in payload.labels[0].name. To search a list, use a filter transform with "jq".';
  }
  if (/[[\]"'“‘\\]/.test(text)) {
    return 'Write a position as payload.labels[0], and a key that holds dots or brackets as payload.fields["System.State"].';
  }
  return `Join up to ${LIMITS.jsonDepth} keys with single dots, as in payload.author.login.`;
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
