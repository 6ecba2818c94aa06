import { readPath } from '../base/dot-path';
import { isObject, type JsonObject } from '../base/json';
import { checkValue } from '../sdk/config';
import type { Steps } from '../sdk/config/shape';
import type { Problem, Schema } from '../sdk/schema';
import type { Report, Site } from './report';
import { hasSpellings, withText } from './yaml/spelling';

/** What is left of a value once its mistakes are taken out: any part of it may be missing. */
export type ValidPart<T> = T extends (infer Member)[]
  ? (ValidPart<Member> | undefined)[]
  : T extends object
    ? { [Key in keyof T]?: ValidPart<T[Key]> }
    : T;

/** Reports the mistakes in a value and returns the rest of it, so that the same run can find what else is wrong. */
export function validPart<T>(report: Report, site: Site, schema: Schema<T>, read: unknown): ValidPart<T> {
  // An unquoted number where the schema wants text is first turned back into the text that was written.
  const value = hasSpellings(read) ? withText(schema.json, read) : read;
  let problems = checkValue(schema, value);
  if (problems.length === 0) return value as ValidPart<T>;
  // A key with nothing after it, such as `config:`, is as good as left out.
  const blanks = problems.filter(({ code, path }) => code === 'wrong-type' && isBlankKey(value, path));
  const filled = withoutProblems(withText(schema.json, value), blanks);
  if (filled !== value) problems = checkValue(schema, filled);
  report.addAll(site, problems);
  return (withoutProblems(filled, problems) ?? {}) as ValidPart<T>;
}

function isBlankKey(value: unknown, path: Steps): boolean {
  return typeof path.at(-1) === 'string' && readPath(value, path.map(String)) === null;
}

/** A list keeps a gap where a member was, so that paths to the others stay true. */
export function withoutProblems(value: unknown, problems: readonly Problem[]): unknown {
  const below = new Map<string | number, Problem[]>();
  for (const problem of problems) {
    const [step, ...path] = problem.path;
    if (problem.code === 'missing-key') continue;
    if (step === undefined) return undefined;
    below.set(step, [...(below.get(step) ?? []), { ...problem, path }]);
  }
  if (below.size === 0) return value;
  if (Array.isArray(value)) return value.map((member, index) => withoutProblems(member, below.get(index) ?? []));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, member]) => [key, withoutProblems(member, below.get(key) ?? [])]);
  return Object.fromEntries(entries.filter(([, member]) => member !== undefined));
}

/** A copy without what is undefined, empty or equal to its default; undefined if nothing is left. */
export function lessDefaults<T extends object>(value: T | undefined, defaults: JsonObject = {}): T | undefined {
  if (value === undefined) return undefined;
  const kept = Object.entries(value).flatMap(([key, member]) => {
    const rest = isObject(member) ? lessDefaults(member, defaults[key] as JsonObject | undefined) : member;
    return rest === undefined || rest === defaults[key] ? [] : [[key, rest]];
  });
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
