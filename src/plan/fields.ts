// What differs inside a node. Whole specs are compared, so no key can be forgotten.

import { isObject, type JsonObject } from '../base/json';
import type { Address } from '../graph/address';
import { COMMAND_KEYS, mapArgumentSecret } from '../graph/credentials';
import { pathOrPaths } from '../graph/graph';
import type { FileRef, StepSpec } from '../graph/specs';
import { referencesIn } from '../graph/variables';
import type { GraphDiff } from './diff';
import { own, sameValue } from './equal';
import type { Field } from './plan';
import type { TextDiffs } from './text-diffs';

export const SENSITIVE = '(sensitive)';
/** The fields whose value is a file's path, and whose diff is that of its text. */
export const FILE_FIELDS: ReadonlySet<string> = new Set(['script', 'program', 'with.prompt_file']);
const LITERAL_REFERENCE = /\$\{literal\.[0-9a-f]+\}|(?<=:-)literal\.[0-9a-f]+(?=\})/g;

/** Lists the fields that differ between two specs, or two sets of settings. Either may be absent. */
export class FieldComparer {
  readonly #diff: GraphDiff;
  readonly #texts: TextDiffs;
  #address: Address | undefined;
  #terse = false;
  #fields: Field[] = [];

  constructor(diff: GraphDiff, texts: TextDiffs) {
    this.#diff = diff;
    this.#texts = texts;
  }

  /** A `terse` node's diffs are not shown, so no node that is shown in full refers to one with `same_as`. */
  compare(before: object | undefined, after: object | undefined, address?: Address, terse = false): Field[] {
    this.#terse = terse;
    this.#address = address;
    this.#fields = [];
    this.#maps('', before as JsonObject | undefined, after as JsonObject | undefined);
    return this.#fields;
  }

  #maps(prefix: string, before: JsonObject | undefined, after: JsonObject | undefined): void {
    for (const key in after) this.#values(prefix + key, own(before, key), after[key]);
    for (const key in before) {
      if (!after || !Object.hasOwn(after, key)) this.#values(prefix + key, before[key], undefined);
    }
  }

  #values(path: string, before: unknown, after: unknown): void {
    if (path === 'kind' || (path === 'name' && this.#address)) return;
    if (path === 'transforms') this.#steps(before as StepSpec[] | undefined, after as StepSpec[] | undefined);
    else if (FILE_FIELDS.has(path)) this.#files(path, before as FileRef, after as FileRef);
    else if ((before === undefined || isObject(before)) && (after === undefined || isObject(after))) {
      const count = this.#fields.length;
      this.#maps(`${path}.`, before, after);
      // An empty map that comes or goes has no field inside it to show that.
      if (this.#fields.length === count && !before !== !after && path !== 'config') this.#leaves(path, before, after);
    } else this.#leaves(path, before, after);
  }

  #leaves(path: string, before: unknown, after: unknown): void {
    if (!sameValue(before, after)) {
      const field: Field = { path, before: masked(withoutPlainSecrets(path, before)), after: masked(after) };
      if (field.before !== before || field.after !== after) field.sensitive = true;
      else if (typeof after === 'string' && typeof before !== 'object' && `${before}${after}`.trim().includes('\n')) {
        this.#texts.request(field, before === undefined ? '' : String(before), after);
      }
      this.#fields.push(field);
    }
    if (this.#diff.revalued.size === 0) return;
    const usedBefore = new Set(referencesIn(before).map(({ name }) => name));
    for (const { name } of referencesIn(after)) {
      if (this.#diff.revalued.has(name) && usedBefore.delete(name)) this.#fields.push({ path, variable: name });
    }
  }

  /** The order is one field. Overrides are compared by the transform's name, so that a reordering shows only as that. */
  #steps(before: StepSpec[] | undefined, after: StepSpec[] | undefined): void {
    this.#leaves('transforms', before?.map(refOf), after?.map(refOf));
    this.#maps('transforms.', overridesOf(before), overridesOf(after));
  }

  #files(path: string, before: FileRef | undefined, after: FileRef | undefined): void {
    if (sameValue(before, after)) return;
    const field: Field = { path, before: before && pathOrPaths(before), after: after && pathOrPaths(after) };
    this.#fields.push(field);
    if (!after || before?.digest === after.digest) return;
    const { applied, desired } = this.#diff;
    const old = applied.files[before?.digest ?? ''] ?? '';
    const text = desired.files[after.digest] ?? '';
    this.#texts.request(
      field,
      old,
      text,
      this.#address && { key: `${before?.digest}${after.digest}${this.#terse}`, by: this.#address },
    );
  }
}

/** A revision that 1.0.0 applied holds the argument of a flag such as `--api-key` as plain text. */
function withoutPlainSecrets(path: string, value: unknown): unknown {
  if (!Array.isArray(value) || !COMMAND_KEYS.some((key) => path.endsWith(`.${key}`))) return value;
  const hide = (secret: string): string => (referencesIn(secret).length > 0 ? secret : SENSITIVE);
  const words = value.map((_word, index) => mapArgumentSecret(value, index, hide));
  return sameValue(words, value) ? value : words;
}

function refOf({ ref }: StepSpec): string {
  return ref;
}

function overridesOf(steps: StepSpec[] | undefined): JsonObject | undefined {
  if (!steps?.some((step) => step.config || step.on_error)) return undefined;
  const uses = new Map<string, number>();
  return Object.fromEntries(
    steps.flatMap(({ ref, config, on_error }) => {
      const nth = (uses.get(ref) ?? 0) + 1;
      uses.set(ref, nth);
      return config || on_error ? [[nth === 1 ? ref : `${ref}#${nth}`, { config, on_error }]] : [];
    }),
  );
}

/** The value with its references to literal secrets hidden, or the very same value if it has none. */
export function masked(value: unknown): unknown {
  if (typeof value === 'string')
    return value.includes('literal.') ? value.replace(LITERAL_REFERENCE, SENSITIVE) : value;
  if (Array.isArray(value)) return value.some((each) => masked(each) !== each) ? value.map(masked) : value;
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, each]) => [key, masked(each)] as const);
  return entries.some(([key, each]) => each !== value[key]) ? Object.fromEntries(entries) : value;
}
