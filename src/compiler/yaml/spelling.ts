// YAML reads an unquoted `1.10` or `007` as a number, before anything knows whether its key wants text. So each map and
// list is remembered with the spellings that its numbers lost, and they are put back once a schema asks for text.
import { ExactNumber, isObject } from '../../base/json';
import { childSchema, mapMembers, typesOf } from '../../sdk/config/shape';
import type { JsonSchema } from '../../sdk/schema';

type Step = string | number;

/** A number or boolean with its spelling. Like an exact number, it counts as a scalar and prints as it was written. */
export class Spelled extends ExactNumber {
  readonly value: number | boolean;

  constructor(text: string, value: number | boolean) {
    super(text);
    this.value = value;
  }

  /** Without a tag of its own, js-yaml would make the key "[object Object]" of it. */
  get [Symbol.toStringTag](): string {
    return 'Spelled';
  }
}

/** Has an entry for each map and list that holds a lost spelling, however deep. */
const SPELLINGS = new WeakMap<object, ReadonlyMap<Step, string>>();

/** Formats of free text. A number given for any other, such as a duration, is better refused as a number. */
const FREE_FORMATS = [undefined, 'name', 'id', 'label', 'template', 'dot-path'];

export function hasSpellings(value: unknown): boolean {
  return SPELLINGS.has(value as object);
}

/** Replaces each `Spelled` by its value, and remembers the spelling. */
export function plain<T>(marked: T): T {
  const spellings = new Map<Step, string>();
  const result = withMembers(marked, (member, step) => {
    if (!(member instanceof Spelled)) return plain(member);
    spellings.set(step, String(member));
    return member.value;
  });
  if (result !== marked) SPELLINGS.set(result as object, spellings);
  return result;
}

/** The reverse of `plain`. Code that copies or merges what was read works on this form, so that no spelling is lost. */
export function marked<T>(value: T): T {
  const spellings = SPELLINGS.get(value as object);
  if (!spellings) return value;
  return withMembers(value, (member, step) => {
    const spelling = spellings.get(step);
    return spelling !== undefined && isTyped(member) ? new Spelled(spelling, member) : marked(member);
  });
}

/** Wherever `schema` wants text, a number or boolean becomes the text that was written. */
export function withText<T>(schema: JsonSchema | undefined, value: T): T {
  if (!schema) return value;
  const spellings = SPELLINGS.get(value as object);
  const result = withMembers(value, (member, step) => {
    const own = childSchema(schema, step) ?? (isCompared(schema) ? schema : undefined);
    if (own?.['x-unordered'] && isCompared(own)) return withBothReadings(member, spellings?.get(step));
    if (!isTyped(member)) return withText(own, member);
    return wantsText(own, member, spellings?.has(step)) ? (spellings?.get(step) ?? String(member)) : member;
  });
  if (spellings && result !== value) SPELLINGS.set(result as object, spellings);
  return result;
}

function wantsText(schema: JsonSchema | undefined, value: number | boolean, hasSpelling = false): boolean {
  const types = typesOf(schema);
  if (!types.includes('string') || !FREE_FORMATS.includes(schema?.format)) return false;
  const takesNumbers = types.includes('number') || types.includes('integer');
  // `secret: false` is more likely a misunderstanding than a word, but among a command's arguments it is a word.
  if (typeof value === 'boolean' && (!takesNumbers || isCompared(schema))) return false;
  return hasSpelling || !(typeof value === 'boolean' ? types.includes('boolean') : takesNumbers);
}

/** Whether the key takes any scalar, to compare it with an event's field. */
function isCompared(schema: JsonSchema | undefined): boolean {
  const types = typesOf(schema);
  return types.includes('string') && types.includes('number') && types.includes('null');
}

/** A route's filter tells text from numbers, and only the event can say which of them `1.10` is. */
function withBothReadings(wanted: unknown, spelling: string | undefined): unknown {
  if (!Array.isArray(wanted)) return typeof wanted === 'number' && spelling ? [wanted, spelling] : wanted;
  const texts = [...(SPELLINGS.get(wanted) ?? [])].filter(([index]) => typeof wanted[Number(index)] === 'number');
  return texts.length > 0 ? [...wanted, ...texts.map(([, text]) => text)] : wanted;
}

function isTyped(value: unknown): value is number | boolean {
  return typeof value === 'number' || typeof value === 'boolean';
}

/** Like `mapMembers`, but gives `value` itself when no member changed. */
function withMembers<T>(value: T, change: (member: unknown, step: Step) => unknown): T {
  if (!Array.isArray(value) && !isObject(value)) return value;
  let isChanged = false;
  const copy = mapMembers(value, (member, step) => {
    const changed = change(member, step);
    isChanged ||= changed !== member;
    return changed;
  });
  return isChanged ? (copy as T) : value;
}
