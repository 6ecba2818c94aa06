// A literal is a secret that is written into the YAML. The graph has only its name, which says nothing of its value.
import { digest } from '../base/digest';
import { isObject } from '../base/json';
import { LITERAL_PREFIX, mentionsVariable } from './variables';

/** Values by name. A name never gets another value. */
export type Literals = Record<string, string>;

export interface LiteralUse {
  name: string;
  /** The keys that lead to it, and its number among those under the same keys. A list may grow without changing it. */
  place: string;
}

const NAME = /(?<=(?<!\$)\$\{|:-)literal\.[0-9a-f]+(?=\})/g;

/** `value` with each literal's name replaced. */
export function renameLiterals<T>(value: T, rename: (use: LiteralUse) => string): T {
  const counts = new Map<string, number>();
  const visit = (member: unknown, path: string): unknown => {
    if (!mentionsVariable(member)) return member;
    if (Array.isArray(member)) return member.map((each) => visit(each, path));
    if (isObject(member))
      return Object.fromEntries(Object.entries(member).map(([key, each]) => [key, visit(each, `${path}.${key}`)]));
    return String(member).replace(NAME, (name) => {
      const count = (counts.get(path) ?? 0) + 1;
      counts.set(path, count);
      return rename({ name, place: `${path}#${count}` });
    });
  };
  return visit(value, '') as T;
}

export function literalsIn(value: unknown): LiteralUse[] {
  const uses: LiteralUse[] = [];
  renameLiterals(value, (use) => {
    uses.push(use);
    return use.name;
  });
  return uses;
}

/** A state file or saved plan of format 1 names a literal by the digest of its value. This gives it its name in `known`. */
export function withoutDigestNames<T>(value: T, known: Literals): T {
  const names = new Map(Object.entries(known).map(([name, text]) => [LITERAL_PREFIX + digest(text), name]));
  return literalsIn(value).some(({ name }) => names.has(name))
    ? renameLiterals(value, ({ name }) => names.get(name) ?? name)
    : value;
}

export function isDigestName(name: string): boolean {
  return name.length === LITERAL_PREFIX.length + digest('').length;
}
