// Finds the fields and values that a test names and that no event has.
import { joinPath, type Path } from '../base/dot-path';
import type { Field } from '../sdk/meaning/shape';
import type { Shape } from './shapes';
import { allows, fieldsAt } from './solver/fields';

export type Unemitted =
  | { code: 'field'; field: string; known: string[] }
  /** `known` is empty if the field has no closed set of values, and the value is of another type. */
  | { code: 'value'; field: string; value: unknown; known: unknown[] };

/** Each value is given with all the spellings that the test takes for it. */
export function unemittedIn(shapes: readonly Shape[], path: Path, values: readonly unknown[][]): Unemitted[] {
  const field = joinPath(path);
  const fields = shapes.flatMap(({ events }) => fieldsAt(events, path));
  if (fields.length === 0)
    return [{ code: 'field', field, known: [...new Set(shapes.flatMap(({ events }) => pathsIn(events)))] }];
  const known = [...new Set(fields.flatMap((each) => each.values ?? []))];
  return values
    .filter((spellings) => !spellings.some((value) => fields.some((each) => allows(each, value))))
    .map((spellings) => ({ code: 'value', field, value: spellings[0], known }));
}

function pathsIn({ fields = {} }: Field): string[] {
  return Object.entries(fields).flatMap(([key, member]) => [key, ...pathsIn(member).map((path) => `${key}.${path}`)]);
}
