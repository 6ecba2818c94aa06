// What a source's declared fields allow.
import { obtain } from '../../base/collections';
import type { Path } from '../../base/dot-path';
import { ExactNumber, isObject, type JsonObject } from '../../base/json';
import { ABSENT, ANYTHING, type Field, type FieldType, INTEGER } from '../../sdk/meaning/shape';

export function typeOf(value: unknown): FieldType {
  if (value === undefined) return 'absent';
  if (value === null) return 'null';
  if (typeof value === 'string') return 'text';
  if (typeof value === 'boolean') return 'boolean';
  if (typeof value === 'number' || value instanceof ExactNumber) return 'number';
  return isObject(value) ? 'map' : 'list';
}

/** Looks at the value itself, not at what a map or a list holds. */
export function allows(field: Field, value: unknown): boolean {
  const type = typeOf(value);
  const isWhole = type === 'number' && field.types.includes('integer') && Number.isInteger(Number(value));
  if (!isWhole && !field.types.includes(type)) return false;
  if (type === 'text' && field.format?.holds(value) === false) return false;
  return !field.values || !['text', 'number', 'boolean'].includes(type) || field.values.includes(value);
}

export function isPosition(step: string): boolean {
  return /^(?:0|[1-9]\d*)$/.test(step);
}

export function memberOfMap({ fields, open }: Field, step: string): Field {
  if (fields && Object.hasOwn(fields, step)) return fields[step] as Field;
  return fields && !open ? ABSENT : ANYTHING;
}

/** All that may lie at a path, with nothing in the list if it is always absent. */
export function fieldsAt(field: Field, path: Path): Field[] {
  const [step, ...rest] = path;
  if (step === undefined) return field.types.some((type) => type !== 'absent') ? [field] : [];
  const members: Field[] = [];
  if (field.types.includes('map')) members.push(memberOfMap(field, step));
  if (field.types.includes('list') && step === 'length') members.push(INTEGER);
  if (field.types.includes('list') && isPosition(step)) members.push(field.item ?? ANYTHING);
  return members.flatMap((member) => fieldsAt(member, rest));
}

const SAMPLES = { absent: undefined, null: null, boolean: false, integer: 1, number: 1, text: 'example', list: [] };
const maps = new WeakMap<Field, JsonObject>();

/** A value for a field on which nothing depends. */
export function sampleOf(field: Field): unknown {
  const [type = 'absent'] = field.types;
  if (type === 'map') return sampleMapOf(field);
  if (type === 'absent') return undefined;
  return field.values?.[0] ?? field.format?.pattern?.guesses[0] ?? SAMPLES[type];
}

export function sampleMapOf(field: Field): JsonObject {
  return obtain(maps, field, () => {
    const members = Object.entries(field.fields ?? {}).map(([key, member]) => [key, sampleOf(member)]);
    return Object.fromEntries(members.filter(([, value]) => value !== undefined));
  });
}
