// The grammar of `${NAME}`, `${NAME:-default}` and the escape `$${`.
import { UserError } from '../base/errors';
import { isObject } from '../base/json';

export interface Reference {
  name: string;
  /** Used when the variable is unset or empty. */
  fallback?: string;
}

export class UnsetVariable extends UserError {
  readonly variable: string;

  constructor(variable: string) {
    super('missing-variable', `${variable} is not set`);
    this.variable = variable;
  }
}

/** Gives a variable's value, or undefined when it is not set. */
export type Lookup = (name: string) => string | undefined;

/**
 * A secret written into the YAML itself does not enter the graph. It is replaced by a reference to a variable
 * with this prefix, and its value travels beside the graph. As a `fallback`, the bare name does.
 */
export const LITERAL_PREFIX = 'literal.';

export function isLiteralName(name: string): boolean {
  return /^literal\.[0-9a-f]+$/.test(name);
}

export function hasReference(value: unknown): value is string {
  return typeof value === 'string' && /(?<!\$)\$\{/.test(value);
}

/** Whether any string inside `value` has a reference or an escape. It allocates nothing, so it can be asked first. */
export function mentionsVariable(value: unknown): boolean {
  if (typeof value === 'string') return value.includes('${');
  if (Array.isArray(value)) return value.some(mentionsVariable);
  if (typeof value !== 'object' || value === null) return false;
  for (const key in value) if (mentionsVariable((value as Record<string, unknown>)[key])) return true;
  return false;
}

/** Literal text (with escapes undone) and references, in order. Names may hold dots, as `inputs.repo` does. */
export function parseReferences(text: string): (string | Reference)[] {
  const parts: (string | Reference)[] = [];
  let at = 0;
  for (let open = text.indexOf('${'); open !== -1; open = text.indexOf('${', at)) {
    if (open > at && text[open - 1] === '$') {
      parts.push(`${text.slice(at, open - 1)}\${`);
      at = open + 2;
      continue;
    }
    const close = text.indexOf('}', open);
    const [, name, fallback] = /^([A-Za-z_][\w.-]*)(?::-(.*))?$/s.exec(text.slice(open + 2, close)) ?? [];
    if (close === -1 || name === undefined || fallback?.includes('${')) {
      throw new UserError(
        'bad-variable',
        close === -1 ? '"${" is never closed' : `"${text.slice(open, close + 1)}" is not a variable`,
        'Write ${NAME} or ${NAME:-default}, or $${ for the characters themselves.',
      );
    }
    if (open > at) parts.push(text.slice(at, open));
    parts.push(fallback === undefined ? { name } : { name, fallback });
    at = close + 1;
  }
  if (at < text.length) parts.push(text.slice(at));
  return parts;
}

/** Every reference in any string inside `value`. */
export function referencesIn(value: unknown, found: Reference[] = []): Reference[] {
  if (typeof value === 'string') {
    if (!value.includes('${')) return found;
    for (const part of parseReferences(value)) if (typeof part !== 'string') found.push(part);
  } else if (Array.isArray(value)) for (const each of value) referencesIn(each, found);
  else if (isObject(value)) for (const key in value) referencesIn(value[key], found);
  return found;
}

/** Replaces the references in `text`. What comes out of a variable is never read for references again. */
export function substitute(text: string, lookup: Lookup): string {
  if (!text.includes('${')) return text;
  return parseReferences(text)
    .map((part) => (typeof part === 'string' ? part : resolveReference(part, lookup)))
    .join('');
}

function resolveReference({ name, fallback }: Reference, lookup: Lookup): string {
  const value = lookup(name);
  if (!value && fallback !== undefined) {
    return isLiteralName(fallback) ? resolveReference({ name: fallback }, lookup) : fallback;
  }
  if (value === undefined) throw new UnsetVariable(name);
  return value;
}
