// Turns ajv's findings into sentences. They quote a value only where it cannot be a secret.
import { isObject } from '../../base/json';
import { closestName, didYouMean } from '../../base/suggest';
import { counted, shorten } from '../../base/text';
import type { JsonSchema, Problem, SchemaError } from '../schema';
import { childSchema, type Steps } from './shape';

/** One of ajv's findings, with the value and the part of the schema that it is about. */
export interface Fault {
  error: SchemaError;
  path: Steps;
  value: unknown;
  schema: JsonSchema | undefined;
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
  null: 'empty',
};
const COMPARISONS: Record<string, string> = { '>=': 'at least', '<=': 'at most', '>': 'above', '<': 'below' };
const UNITS: Record<string, [name: string, example: string]> = {
  duration: ['a duration', '90s'],
  period: ['a duration', '90s'],
  size: ['a size', '100MB'],
  rate: ['a rate', '100/s'],
  budget: ['a rate', '20/1h'],
  spend: ['a spending limit', '$20/1d'],
};

export function locateFault(root: JsonSchema, whole: unknown, error: SchemaError): Fault {
  const fault: Fault = { error, path: [], value: whole, schema: root };
  for (const part of error.instancePath.split('/').slice(1)) {
    const step = Array.isArray(fault.value) ? Number(part) : part.replaceAll('~1', '/').replaceAll('~0', '~');
    fault.path.push(step);
    fault.value = (fault.value as Record<string | number, unknown>)[step];
    fault.schema = childSchema(fault.schema, step);
  }
  return fault;
}

export function subjectOf(path: Steps): string {
  const key = path.findLast((step) => typeof step === 'string');
  if (key === undefined) return 'This';
  return typeof path.at(-1) === 'number' ? `Each entry of "${key}"` : `"${key}"`;
}

/** `a, b or c`. */
export function alternatives(words: readonly unknown[]): string {
  return words.length < 2 ? words.join('') : `${words.slice(0, -1).join(', ')} or ${words.at(-1)}`;
}

/** Undefined when another finding already tells the story. */
export function explain(fault: Fault, root: JsonSchema): Problem | undefined {
  const { error, path, value, schema } = fault;
  const { params } = error;
  const must = (what: string, help?: string): Problem => ({ path, message: `${subjectOf(path)} must ${what}`, help });
  switch (error.keyword) {
    case 'if':
    case 'propertyNames':
      return undefined;
    case 'additionalProperties':
      return unknownKey(String(params.additionalProperty), fault, root);
    case 'required':
    case 'dependencies':
      return missingKey(String(params.missingProperty), fault);
    case 'type':
      return wrongType(String(params.type).split(','), fault);
    case 'enum':
    case 'const': {
      const allowed = ((params.allowedValues ?? [params.allowedValue]) as unknown[]).map(String);
      const help = typeof value === 'string' ? didYouMean(value, allowed) : undefined;
      return { ...must(`be ${alternatives(allowed)}`, help), code: 'not-a-choice' };
    }
    case 'minimum':
    case 'maximum':
    case 'exclusiveMinimum':
    case 'exclusiveMaximum':
      return must(`be ${COMPARISONS[String(params.comparison)]} ${params.limit}`);
    case 'minLength':
    case 'minItems':
    case 'minProperties':
      return must(params.limit === 1 ? 'not be empty' : `have at least ${sizeOf(error)}`);
    case 'maxLength':
    case 'maxItems':
    case 'maxProperties':
      return must(`have at most ${sizeOf(error)}`);
    case 'uniqueItems':
      return must('not hold the same entry twice');
    case 'pattern': {
      const example = schema?.examples?.[0];
      const subject = 'propertyName' in error ? `The key "${error.propertyName}"` : subjectOf(path);
      const help = example === undefined ? `It must match /${params.pattern}/.` : `Write it like ${example}.`;
      return { path, message: `${subject} does not have the right form`, help };
    }
    case 'false schema':
    case 'not':
      return { path, message: `${subjectOf(path)} is not allowed here` };
    default:
      return { path, message: `${subjectOf(path)} ${error.message ?? 'is not valid'}` };
  }
}

function sizeOf({ keyword, params }: SchemaError): string {
  const limit = Number(params.limit);
  return keyword.endsWith('Length') ? counted(limit, 'character') : counted(limit, 'entry', 'entries');
}

function unknownKey(key: string, { path, schema, value }: Fault, root: JsonSchema): Problem {
  const known = Object.keys(schema?.properties ?? {});
  const unused = known.filter((each) => !Object.hasOwn(value as object, each));
  const home = homeOf(key, root);
  let help = didYouMean(key, unused);
  if (home)
    help = home.length > 0 ? `It belongs under "${home.join('.')}".` : 'It belongs further out: indent it less.';
  else if (/^[\w.-]+:\S/.test(key)) help = 'Put a space after the colon.';
  help ??= known.length > 0 ? `The keys here are ${known.join(', ')}.` : undefined;
  const shown = shorten(key.replace(/:.+/s, ':…'), 60);
  return {
    path: [...path, key],
    code: 'unknown-key',
    key: shown,
    onKey: true,
    message: `Unknown key "${shown}"`,
    help,
  };
}

/** The nearest map in the schema that does have `key`. */
function homeOf(key: string, root: JsonSchema): string[] | undefined {
  const queue: [string[], JsonSchema][] = [[[], root]];
  for (const [path, schema] of queue) {
    const properties = (schema.items ?? schema).properties ?? {};
    if (Object.hasOwn(properties, key)) return path;
    for (const [name, each] of Object.entries(properties)) queue.push([[...path, name], each]);
  }
  return undefined;
}

function missingKey(key: string, { path, schema, value }: Fault): Problem | undefined {
  const known = Object.keys(schema?.properties ?? {});
  const present = Object.keys(value as object);
  const misspelt = present.some((each) => !known.includes(each) && closestName(each, [key]));
  if (misspelt && schema?.additionalProperties === false) return undefined;
  const message = path.length === 0 ? `"${key}" is missing` : `${subjectOf(path)} needs "${key}"`;
  return { path, code: 'missing-key', key, onKey: true, message, help: `Add "${key}:" to it.` };
}

function wrongType(wanted: string[], { path, value, schema }: Fault): Problem {
  const names = wanted.filter((type) => type !== 'null' || wanted.length === 1).map((type) => TYPE_NAMES[type]);
  const [unit] = UNITS[schema?.format ?? ''] ?? [];
  const found = Array.isArray(value) ? 'array' : typeof value;
  const actual = value === null ? 'but it is empty' : `not ${typeof value === 'boolean' ? value : TYPE_NAMES[found]}`;
  const message = `${subjectOf(path)} must be ${unit ?? alternatives(names).replace('true or false or', 'true, false or')}, ${actual}`;
  return { path, code: 'wrong-type', message, help: typeHelp(wanted, value, schema) };
}

function typeHelp(wanted: string[], value: unknown, schema: JsonSchema | undefined): string | undefined {
  const [, example] = UNITS[schema?.format ?? ''] ?? [];
  if (example) return `Give it a unit, as in ${example}.`;
  if (value === null) return undefined;
  if (isObject(value) && wanted.includes('null'))
    return 'Reach into a map with a dot path, as in payload.author.login.';
  if (wanted.includes('array')) return 'Write it in [brackets], or start each entry with "- ".';
  if (typeof value === 'object') return undefined;
  if (wanted.includes('string')) return 'Put it in quotes.';
  if (wanted.includes('object')) return schema?.required?.[0] && `Write it as "${schema.required[0]}: …".`;
  if (wanted.includes('boolean')) return 'Only true and false, without quotes, count: yes, no, on and off are text.';
  return typeof value === 'string' && /^-?[\d.]+$/.test(value) ? 'Take the quotes away.' : undefined;
}
