// Walks a value together with its schema. Nothing here changes its input.
import { canonicalPath } from '../../base/dot-path';
import { canonicalJson, isObject, type JsonObject } from '../../base/json';
import type { JsonSchema } from '../schema';
import { FORMATS } from './formats';

export type Steps = (string | number)[];

export function childSchema(schema: JsonSchema | undefined, step: string | number): JsonSchema | undefined {
  if (typeof step === 'number') return schema?.items;
  if (schema?.properties && Object.hasOwn(schema.properties, step)) return schema.properties[step];
  return typeof schema?.additionalProperties === 'object' ? schema.additionalProperties : undefined;
}

export function typesOf(schema: JsonSchema | undefined): string[] {
  return [schema?.type ?? []].flat();
}

/** A copy of a list or map with each member replaced; anything else as it is. */
export function mapMembers(value: unknown, change: (member: unknown, step: string | number) => unknown): unknown {
  if (Array.isArray(value)) return value.map(change);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.keys(value).map((key) => [key, change(value[key], key)]));
}

export function withDefaults<T>(schema: JsonSchema | undefined, value: T): T {
  if (!schema) return value;
  let filled: unknown = value;
  if (isObject(value) && schema.properties) {
    const missing = Object.entries(schema.properties).filter(
      ([key, each]) => each.default !== undefined && value[key] === undefined,
    );
    filled = { ...value, ...Object.fromEntries(missing.map(([key, each]) => [key, each.default])) };
  }
  return mapMembers(filled, (member, step) => withDefaults(childSchema(schema, step), member)) as T;
}

/** A key with nothing after it is as good as left out, unless it is a secret: without one, less is checked. */
export function withoutBlanks<T>(schema: JsonSchema | undefined, value: T): T {
  if (!isObject(value) || !schema?.properties) return value;
  const kept = Object.entries(value).flatMap(([key, member]) => {
    const own = Object.hasOwn(schema.properties ?? {}, key) ? childSchema(schema, key) : undefined;
    const isBlank = member === null && own?.type && !own['x-secret'] && !typesOf(own).includes('null');
    return isBlank ? [] : [[key, withoutBlanks(own, member)]];
  });
  return Object.fromEntries(kept);
}

/** The one form of a valid value: keys and unordered lists sorted, and durations, sizes and rates spelt one way. */
export function canonical<T>(schema: JsonSchema | undefined, value: T): T {
  if (typeof value === 'string') {
    return (schema?.format && !value.includes('${') ? (FORMATS.get(schema.format)?.(value) ?? value) : value) as T;
  }
  if (Array.isArray(value)) {
    const members = value.map((member) => canonical(schema?.items, member));
    return (schema?.['x-unordered'] ? asSet(members) : members) as T;
  }
  if (!isObject(value)) return value;
  const map: JsonObject = schema?.propertyNames?.format === 'dot-path' ? withCanonicalPaths(value) : value;
  const entries = Object.keys(map)
    .sort()
    .map((key) => [key, canonical(childSchema(schema, key), map[key])]);
  return Object.fromEntries(entries);
}

/** For a map whose keys are valid paths. */
function withCanonicalPaths(map: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(map).map(([path, value]) => [canonicalPath(path), value]));
}

/** Sorted, and without repeats. */
export function asSet<T>(members: readonly T[]): T[] {
  if (members.length < 2) return [...members];
  const byText = new Map(members.map((member) => [canonicalJson(member), member]));
  return [...byText.keys()].sort().map((text) => byText.get(text) as T);
}
