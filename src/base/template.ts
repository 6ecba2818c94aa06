import { type Path, parsePath, readPath, splitPath } from './dot-path';
import { UserError } from './errors';
import { isObject, textOf } from './json';

/** Literal text and `{{dot.path}}` placeholders, in order. */
export type Template = readonly (string | Path)[];

/** Throws a `UserError` unless each placeholder that a person wrote is one well-formed path. */
export function checkTemplate(text: string): void {
  parseTemplate(text, parsePath);
}

export function parseTemplate(text: string, stepsOf: (path: string) => Path = splitPath): Template {
  const parts: (string | Path)[] = [];
  let at = 0;
  for (let open = text.indexOf('{{'); open !== -1; open = text.indexOf('{{', at)) {
    const close = text.indexOf('}}', open + 2);
    const path = close === -1 ? '' : text.slice(open + 2, close).trim();
    if (!isOnePath(path)) {
      const found = close === -1 ? `"{{" is never closed` : `"${text.slice(open, close + 2)}" is not a placeholder`;
      throw new UserError('bad-template', found, 'A placeholder is one dot path, as in {{payload.pr_number}}.');
    }
    if (open > at) parts.push(text.slice(at, open));
    parts.push(stepsOf(path));
    at = close + 2;
  }
  if (at < text.length) parts.push(text.slice(at));
  return parts;
}

/** Spaces, bars and parentheses outside a quoted key are another template language's expression. */
function isOnePath(text: string): boolean {
  if (/[{}]/.test(text)) return false;
  const unquoted = text.replace(/\[(?:"(?:[^"\\]|\\.){0,1000}"|'[^']{0,1000}')\]/g, '[]');
  return !/[\s|()]|^$|^\.|\.\.|\.$/.test(unquoted);
}

/** Fills the placeholders from `root`. `encode` sees only what came from there, never the template's own text. */
export function renderTemplate(template: Template, root: unknown, encode?: (text: string) => string): string {
  let text = '';
  for (const part of template) {
    if (typeof part === 'string') text += part;
    else text += encode ? encode(textAt(root, part)) : textAt(root, part);
  }
  return text;
}

/** What a placeholder stands for. A list of plain values reads `bug,urgent`, as in OrgLoop 0.7.9; a map is JSON. */
export function textAt(root: unknown, path: Path): string {
  const value = readPath(root, path);
  const isPlainList = Array.isArray(value) && !value.some((each) => isObject(each) || Array.isArray(each));
  return isPlainList ? value.map(textOf).join(',') : textOf(value);
}
