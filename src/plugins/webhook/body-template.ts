import { readPath } from '../../base/dot-path';
import { isObject } from '../../base/json';
import { parseTemplate, renderTemplate } from '../../base/template';

export const ROOTS = ['event', 'events', 'launch_prompt', 'wake'];

/** Placeholders are filled into values, and the result is then written as JSON: an event cannot change its shape. */
export function compileBody(template: unknown): (roots: object) => unknown {
  if (Array.isArray(template)) {
    const items = template.map(compileBody);
    return (roots) => items.map((fill) => fill(roots));
  }
  if (isObject(template)) {
    const fields = Object.entries(template).map(([key, value]) => [key, compileBody(value)] as const);
    return (roots) => Object.fromEntries(fields.map(([key, fill]) => [key, fill(roots)]));
  }
  if (typeof template !== 'string') return () => template;
  const parts = parseTemplate(template);
  const [only] = parts;
  if (parts.length === 1 && typeof only === 'object') return (roots) => readPath(roots, only) ?? '';
  return (roots) => renderTemplate(parts, roots);
}

/** Each string in a template, with the path to it. */
export function stringsIn(template: unknown, path: (string | number)[] = []): [string, (string | number)[]][] {
  if (typeof template === 'string') return [[template, path]];
  if (Array.isArray(template)) return template.flatMap((item, index) => stringsIn(item, [...path, index]));
  return isObject(template) ? Object.entries(template).flatMap(([key, item]) => stringsIn(item, [...path, key])) : [];
}

/** Whether the body has all the events of a wake, or is a summary that counts them. */
export function usesEvents(template: unknown): boolean {
  return stringsIn(template).some(([text]) => /\{\{\s*events(?:\.length)?\s*\}\}/.test(text));
}

export function rootsIn(text: string): string[] {
  return parseTemplate(text).flatMap((part) => (typeof part === 'string' ? [] : part.slice(0, 1)));
}
