// The tests on one field that reach can decide. Each comes with the function that the daemon itself runs, and says
// only where to look for values on which that function differs.
import { isObject } from '../../base/json';

/** With none of `values`, `bound` and `pattern`, it depends on the value's type alone. */
export interface ValueTest {
  /** Two with the same key are the same test. */
  key: string;
  holds(value: unknown): boolean;
  /** It holds only for scalars that read like one of these. */
  values?: readonly unknown[];
  /** It holds only for numbers, and changes only here. */
  bound?: number;
  pattern?: TextPattern;
  /** It only keeps two fields of an event in agreement, so it is no part of why an example matters. */
  isIncidental?: boolean;
}

/** It holds for the texts in which a JavaScript regular expression is found. */
export interface TextPattern {
  /** Undefined if there is no such expression. */
  expression(): { source: string; flags: string } | undefined;
  /** Texts that it may well hold for. Finding one among them spares reading the expression. */
  guesses: readonly string[];
  /** What every such text starts with. Patterns that disagree on that exclude each other. */
  start?: string;
  /** It also reads the text of numbers, booleans, lists and maps. */
  anyType?: boolean;
}

export const IS_ABSENT: ValueTest = { key: 'absent', holds: (value) => value === undefined };
export const IS_NULL: ValueTest = { key: 'null', holds: (value) => value === null };
export const IS_LIST: ValueTest = { key: 'list', holds: Array.isArray };
export const IS_MAP: ValueTest = { key: 'map', holds: isObject };

export function isOneOf(values: readonly unknown[]): ValueTest {
  return { key: `one of ${JSON.stringify(values)}`, values, holds: (value) => values.includes(value) };
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

/** Holds for the texts that `wanted` stands for, where `*` is any text. */
export function isLike(wanted: string): ValueTest {
  if (!wanted.includes('*')) return isOneOf([wanted]);
  const regex = new RegExp(`^${wanted.split('*').map(escapeRegex).join('[^]*')}$`);
  return isFoundBy(regex, wanted.replaceAll('*', 'other'), wanted.split('*')[0]);
}

/** Holds for the texts in which the expression is found, of which `example` is one. */
export function isFoundBy(regex: RegExp, example: string, start?: string): ValueTest {
  return {
    key: `found by ${regex}`,
    holds: (value) => typeof value === 'string' && regex.test(value),
    pattern: { expression: () => regex, guesses: [example], start },
  };
}

/** Besides "K", the Kelvin sign has "k" as its lower case. */
const UPPER_CASES: Record<string, string> = { k: 'K\u212a' };

/** Holds for the texts that have the same lower case as `name`. */
export function isInAnyCase(name: string): ValueTest {
  const lower = name.toLowerCase();
  const source = escapeRegex(lower).replace(/[a-z]/g, (letter) => {
    return `[${letter}${UPPER_CASES[letter] ?? letter.toUpperCase()}]`;
  });
  return {
    key: `any case ${lower}`,
    holds: (value) => typeof value === 'string' && value.toLowerCase() === lower,
    pattern: {
      expression: () => (/^[ -~]*$/.test(lower) ? { source: `^${source}$`, flags: '' } : undefined),
      guesses: [name, lower, name.toUpperCase()],
    },
  };
}
