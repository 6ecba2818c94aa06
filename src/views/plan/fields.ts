// The wording of one field that differs.

import { stringifyJson } from '../../base/json';
import { FILE_FIELDS, SENSITIVE } from '../../plan/fields';
import type { Field } from '../../plan/plan';
import { onlyIn } from '../layout/environments';
import { inert, type Mark, type PlanLine } from './lines';

export function fieldLines(field: Field): PlanLine[] {
  const lines: PlanLine[] = [
    { mark: markOf(field), depth: 1, text: inert(`${field.path}: ${valueText(field)}${onlyIn(field)}`) },
  ];
  for (const line of field.diff ? field.diff.split('\n') : []) {
    const signed = /^[-+ ]/.test(line);
    lines.push({ mark: signed ? (line[0] as Mark) : ' ', depth: 2, text: inert(signed ? line.slice(1) : line) });
  }
  return lines;
}

function markOf({ before, after, variable, default: fallback }: Field): Mark {
  if (variable || fallback !== undefined) return '~';
  if (after === undefined) return '-';
  return before === undefined ? '+' : '~';
}

function valueText(field: Field): string {
  const { path, before, after, variable, sensitive, diff, same_as, default: fallback } = field;
  if (variable) return `${variable} (value changed)`;
  if (fallback !== undefined) {
    return after === undefined ? `${before} → ${fallback}, the default` : `${fallback} (the default) → ${after}`;
  }
  const isFile = FILE_FIELDS.has(path);
  if (diff !== undefined && !isFile) return before === undefined ? '(text)' : '(text changed)';
  const old = quoted(before);
  const now = quoted(after);
  if (old === undefined || now === undefined) return `${old ?? now}${same_as ? ` (same text as ${same_as})` : ''}`;
  if (old === now && sensitive) return `${now} (value changed)`;
  const text = diff !== undefined || same_as ? ` (text changed${same_as ? `, as shown for ${same_as}` : ''})` : '';
  return old === now ? `${now}${text}` : `${old} → ${now}${text}`;
}

function quoted(value: unknown): string | undefined {
  return value === SENSITIVE || value === undefined ? value : stringifyJson(value);
}
