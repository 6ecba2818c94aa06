// The texts and numbers that are worth trying against the tests on one field. If none of them fits, none at all does.
import { obtain } from '../../base/collections';
import { parseJson } from '../../base/json';
import { escapeRegex, type ValueTest } from '../../sdk/meaning/value-tests';
import type { Work } from '../work';
import { type Expression, findText } from './automaton';

/** A test that must hold, or must not. */
export interface Demand {
  test: ValueTest;
  holds: boolean;
}

/** Ends a series of candidates that may have missed some. */
export const UNDECIDED = Symbol('undecided');

export const WHOLE_NUMBER = '^(?:0|-?[1-9]\\d*)$';
export const ANY_NUMBER = '^(?:0|-?[1-9]\\d*|-?(?:0|[1-9]\\d*)\\.\\d*[1-9])$';
const MOST_TEXTS = 32;

/** The instances of a module ask the same questions. */
const answers = new Map<string, ReturnType<typeof findText>>();

/** Each scalar that reads like the value. */
export function spellingsOf(value: unknown): unknown[] {
  const text = String(value);
  const isJson = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?)$/.test(text);
  return isJson ? [typeof value === 'string' ? parseJson(text) : value, text] : [value];
}

/** One number from each stretch between those that the tests name, and those themselves. Whole ones come first. */
export function numbersAround(demands: readonly Demand[]): number[] {
  const named = demands.flatMap(({ test }) => test.bound ?? test.values?.map(Number) ?? []).filter(Number.isFinite);
  const marks = [...new Set([1, ...named])].sort((a, b) => a - b);
  const whole = marks.flatMap((mark) => [Math.floor(mark) + 1, Math.round(mark), Math.ceil(mark) - 1]);
  const between = marks.slice(1).map((mark, position) => (mark + (marks[position] as number)) / 2);
  const beyond = [2 * Math.abs(marks.at(-1) as number), -2 * Math.abs(marks[0] as number)];
  return [1, ...whole, ...marks, ...between, ...beyond];
}

/** Texts that cost nothing to find. With no pattern among the tests, one of them is unlike all that the tests name. */
export function* guessedTexts(demands: readonly Demand[]): Generator<string> {
  const guesses = demands.flatMap(({ test, holds }) => (holds && test.pattern ? [test.pattern.guesses] : []));
  yield* guesses.flat();
  if (guesses.length > 1) yield guesses.map(([first]) => first).join('');
  if (guesses.length > 0) return;
  yield 'other';
  const named = new Set(demands.flatMap(({ test }) => test.values ?? []));
  for (let number = 2; ; number++) {
    yield `other-${number}`;
    if (!named.has(`other-${number}`)) return;
  }
}

/** Texts that satisfy the patterns among the demands, and have the `form` if one is given. Each differs from the last. */
export function* matchingTexts(
  demands: readonly Demand[],
  work: Work,
  form?: string,
): Generator<string | typeof UNDECIDED> {
  const starts = demands.flatMap(({ test, holds }) => (holds ? (test.pattern?.start ?? []) : []));
  if (starts.some((start) => starts.some((other) => !start.startsWith(other) && !other.startsWith(start)))) return;
  const expressions: Expression[] = form ? [{ source: form, flags: '', found: true }] : [];
  let isComplete = true;
  for (const { test, holds } of demands) {
    const expression = test.pattern?.expression();
    if (expression) expressions.push({ source: expression.source, flags: expression.flags, found: holds });
    else if (test.pattern) isComplete = false;
  }
  for (let count = 0; count < MOST_TEXTS; count++) {
    const found = obtain(answers, JSON.stringify(expressions), () => findText(expressions, work));
    if (found === 'none') return;
    if (found === 'undecided') break;
    yield found.text;
    if (!isComplete) break;
    expressions.push({ source: `^${escapeRegex(found.text)}$`, flags: '', found: false });
  }
  yield UNDECIDED;
}
