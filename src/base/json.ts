import { UserError } from './errors';
import { LIMITS } from './limits';

export type JsonObject = Record<string, unknown>;

// Stands in for an exact number while the built-in JSON functions run. Random, so no payload can forge it.
const MARK = `exact-${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
let marksWritten = 0;

/** A JSON number that a double would change, such as a 64-bit id, kept as it was written. */
export class ExactNumber {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }

  valueOf(): number {
    return Number(this.#text);
  }

  toJSON(): string {
    marksWritten++;
    return MARK + this.#text;
  }
}

/** A map, as opposed to a list, a scalar or an exact number. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

/** The value if it is a map, and else an empty one. */
export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** `JSON.parse` that keeps long numbers exact, and refuses what is past a limit before building any of it. */
export function parseJson(
  text: string,
  maxDepth: number = LIMITS.jsonDepth,
  maxValues: number = LIMITS.jsonValues,
): unknown {
  const inexact = scan(text, maxDepth, maxValues);
  const value: unknown = JSON.parse(text);
  if (inexact.length === 0) return value;
  let marked = '';
  let copied = 0;
  for (const [start, end] of inexact) {
    marked += `${text.slice(copied, start)}"${MARK}${text.slice(start, end)}"`;
    copied = end;
  }
  return JSON.parse(marked + text.slice(copied), (_key, each: unknown) =>
    typeof each === 'string' && each.startsWith(MARK) ? new ExactNumber(each.slice(MARK.length)) : each,
  );
}

/** Refuses text whose JSON values are past a limit together, though each may be within it. */
export function checkJsonLimits(text: string): void {
  scan(text, LIMITS.jsonDepth, LIMITS.jsonValues);
}

/** For text that we wrote ourselves, where an envelope around a payload may pass the depth limit. */
export function parseOwnJson<T>(text: string): T {
  return parseJson(text, Number.POSITIVE_INFINITY, Number.POSITIVE_INFINITY) as T;
}

/** `JSON.stringify` that writes exact numbers as they came. Anything that may hold a payload goes through here. */
export function stringifyJson(value: unknown, indent?: number): string {
  const before = marksWritten;
  const text = JSON.stringify(value, undefined, indent);
  return marksWritten === before ? text : text.replace(MARKED, '$1');
}

/** The same text for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return stringifyJson(sortKeys(value));
}

export function sortKeys<T>(value: T): T {
  if (Array.isArray(value)) return value.map(sortKeys) as T;
  if (!isObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, sortKeys(value[key])])) as T;
}

/** A value as it reads inside text: strings as they are, nothing for null or missing, JSON for the rest. */
export function textOf(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : stringifyJson(value);
}

const QUOTE = 34;
const COMMA = 44;
const BACKSLASH = 92;
const NUMBER = /-?\d[\d.eE+-]*/y;
/** Every decimal of up to this many characters survives a trip through a double. */
const SAFE_LENGTH = 15;
/** An exact number takes the memory of this many other values while it is read. */
const EXACT_WEIGHT = 10;

/** Checks the limits, and finds the numbers that a double would change. Syntax is left to `JSON.parse`. */
function scan(text: string, maxDepth: number, maxValues: number): [start: number, end: number][] {
  const inexact: [number, number][] = [];
  let depth = 0;
  let values = 1;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === COMMA) values++;
    else if (code === 91 || code === 123) {
      if (++depth > maxDepth) throw new UserError('too-deep', `JSON is nested deeper than the limit of ${maxDepth}`);
      values++;
    } else if (code === 93 || code === 125) depth--;
    else if (code === 45 || (code >= 48 && code <= 57)) {
      NUMBER.lastIndex = at;
      const token = NUMBER.exec(text)?.[0];
      if (token === undefined) continue;
      const risky = token.length > SAFE_LENGTH || token.includes('e') || token.includes('E');
      if (risky && changedByDouble(token)) inexact.push([at, at + token.length]);
      if (inexact.length > maxValues / EXACT_WEIGHT)
        throw new UserError(
          'too-large',
          `JSON holds more than the limit of ${maxValues / EXACT_WEIGHT} numbers that must be kept as text`,
        );
      at += token.length - 1;
    }
    if (values > maxValues) throw new UserError('too-large', `JSON holds more than the limit of ${maxValues} values`);
  }
  // V8 keeps the last text that any pattern matched, which here may be 50 MB. Matching an empty text frees it.
  if (text.length > 65_536) /^/.test('');
  return inexact;
}

function changedByDouble(token: string): boolean {
  const value = Number(token);
  return String(value) !== token || (Number.isInteger(value) && !Number.isSafeInteger(value));
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
