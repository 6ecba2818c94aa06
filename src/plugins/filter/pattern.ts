import { UserError } from '../../base/errors';
import { isObject, textOf } from '../../base/json';
import { hasReference } from '../../graph/variables';
import { compileRegex, isRegex } from '../../sdk/transforms/regex';

export type Matcher = (value: unknown) => boolean;

/** A pattern's alternatives, by their sort. */
export interface Pattern {
  texts: string[];
  /** As `/body/flags`. */
  regexes: string[];
  matchesAbsent: boolean;
}

/** `written` is the pattern before its variables were resolved. */
export async function compilePattern(pattern: unknown, written?: unknown): Promise<Matcher> {
  return matcherOf(readPattern(pattern, written));
}

export function readPattern(pattern: unknown, written?: unknown): Pattern {
  const read: Pattern = { texts: [], regexes: [], matchesAbsent: false };
  for (const each of alternatives(pattern, written)) {
    if (each === null || each === undefined) read.matchesAbsent = true;
    else if (isObject(each)) read.texts.push(exactText(each));
    else if (typeof each === 'string' && isRegex(each)) read.regexes.push(each);
    else read.texts.push(String(each));
  }
  return read;
}

/** Scalars compare by their text, so that `"1,2"` and a variable match numbers, and long ids stay exact. */
export async function matcherOf(pattern: Pattern): Promise<Matcher> {
  const { matchesAbsent } = pattern;
  const texts = new Set(pattern.texts);
  const numbers = new Set<unknown>(numbersSpelledBy(pattern.texts));
  const regexes = await Promise.all(pattern.regexes.map(compileRegex));
  return (value) => {
    if (value === undefined || value === null) return matchesAbsent;
    if (!Array.isArray(value) && !isObject(value) && texts.has(String(value))) return true;
    if (numbers.size > 0 && numbers.has(value)) return true;
    if (regexes.length === 0) return false;
    const text = Array.isArray(value) ? value.map(textOf).join(',') : textOf(value);
    return regexes.some((isFoundIn) => isFoundIn(text));
  };
}

/** A number in an event has lost its spelling, so `1.50` has to match the number 1.5, though not the text "1.5". */
export function numbersSpelledBy(texts: readonly string[]): number[] {
  return texts
    .filter((text) => /^[-+.\d]/.test(text) && String(Number(text)) !== text)
    .map(Number)
    .filter((number) => Math.abs(number) <= Number.MAX_SAFE_INTEGER);
}

function alternatives(pattern: unknown, written: unknown): unknown[] {
  if (!Array.isArray(pattern)) return typeof pattern === 'string' ? splitCommaList(pattern) : [pattern];
  // Text in a list keeps its commas, unless it came from a variable, which has no other way to hold several values.
  return pattern.flatMap((each, index) => {
    const writtenItem: unknown = Array.isArray(written) ? written[index] : undefined;
    return Array.isArray(each) || hasReference(writtenItem) ? alternatives(each, writtenItem) : [each];
  });
}

/** Splits at the commas that are not inside a regular expression. */
function splitCommaList(text: string): string[] {
  if (!text.includes(',')) return [text];
  const pieces = text.split(',');
  const items: string[] = [];
  for (let first = 0; first < pieces.length; ) {
    const end = endOfItem(pieces, first);
    items.push(pieces.slice(first, end).join(',').trim());
    first = end;
  }
  return items.filter(Boolean);
}

function endOfItem(pieces: readonly string[], first: number): number {
  if (!pieces[first]?.trim().startsWith('/')) return first + 1;
  for (let last = first; last < pieces.length; last++) {
    // Another path or expression begins here, so the first piece was a path.
    if (last > first && /^\s*\/(?![imsu]*\s*$)/.test(pieces[last] ?? '')) break;
    const joined = pieces.slice(first, last + 1).join(',');
    if (isRegex(joined.trim())) return last + 1;
  }
  return first + 1;
}

function exactText({ equals, ...others }: Record<string, unknown>): string {
  const isScalar = equals !== undefined && equals !== null && !Array.isArray(equals) && !isObject(equals);
  if (isScalar && Object.keys(others).length === 0) return String(equals);
  throw new UserError(
    'bad-pattern',
    'A map is not a pattern',
    'Name a nested field with dots, as in "provenance.author: alice". The only map allowed here is {equals: text}.',
  );
}
