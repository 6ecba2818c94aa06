import { joinPath, splitPath } from '../../base/dot-path';
import { UserError } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { hasReference, parseReferences } from '../../graph/variables';
import type { JsonSchema, Problem, Schema } from '../schema';
import { explain, locateFault, subjectOf } from './explain';
import { FORMATS } from './formats';
import { childSchema, type Steps, typesOf } from './shape';

/** Everything wrong with a value as it was written. A string that holds a `${VARIABLE}` passes until it is resolved. */
export function checkValue(schema: Schema, value: unknown): Problem[] {
  return check(schema, value, false);
}

/** The same for a value whose variables have been replaced, where `${` is text like any other. */
export function checkResolved(schema: Schema, value: unknown): Problem[] {
  return check(schema, value, true);
}

export function hasErrors(problems: readonly Problem[]): boolean {
  return problems.some(({ severity }) => severity !== 'warning');
}

function check({ json, validate }: Schema, value: unknown, resolved: boolean): Problem[] {
  const problems: Problem[] = [];
  if (!validate(value)) {
    const explained = new Set<string>();
    for (const error of validate.errors ?? []) {
      const fault = locateFault(json, value, error);
      if (!resolved && hasReference(fault.value) && !needsValue(fault.schema)) continue;
      const problem = explain(fault, json);
      // A value of the wrong type also fails its other rules, and one sentence is enough.
      const key = problem?.onKey ? `${error.instancePath} ${problem.message}` : error.instancePath;
      if (!problem || explained.has(key)) continue;
      explained.add(key);
      problems.push(problem);
    }
  }
  checkTexts(json, value, [], resolved, problems);
  return problems;
}

/** A variable holds text, which can become a scalar or a list of them, but no map. */
function needsValue(schema: JsonSchema | undefined): boolean {
  const takesText = (type: string): boolean =>
    type === 'array' ? schema?.items !== undefined && !needsValue(schema.items) : type !== 'object' && type !== 'null';
  return schema?.type !== undefined && !typesOf(schema).some(takesText);
}

/** Runs over every value of every route, so it keeps one `path` and copies it only to report. */
function checkTexts(
  schema: JsonSchema | undefined,
  value: unknown,
  path: Steps,
  resolved: boolean,
  problems: Problem[],
): void {
  if (typeof value === 'string') {
    const problem = checkText(schema, value, path, resolved);
    if (problem) problems.push(problem);
  } else if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      path.push(index);
      checkTexts(schema?.items, value[index], path, resolved, problems);
      path.pop();
    }
  } else if (typeof value === 'object' && value !== null) {
    for (const key in value) {
      // Anchors are checked where they are used.
      if (schema?.patternProperties && key.startsWith('x-')) continue;
      path.push(key);
      const names = schema?.propertyNames;
      const problem = names && (checkText(names, key, path, true) ?? repeatedPath(names, value, key, path));
      if (problem) problems.push({ ...problem, onKey: true });
      checkTexts(childSchema(schema, key), (value as JsonObject)[key], path, resolved, problems);
      path.pop();
    }
  }
}

/** `labels[0]` and `labels.0` are one path, and only one of their values could be kept. */
function repeatedPath(names: JsonSchema, map: object, key: string, path: Steps): Problem | undefined {
  if (names.format !== 'dot-path' || !key.includes('[')) return undefined;
  const spelling = joinPath(splitPath(key));
  const twin = Object.keys(map).find((other) => other !== key && joinPath(splitPath(other)) === spelling);
  if (twin === undefined) return undefined;
  return { path: [...path], code: 'duplicate-key', message: `This is the same path as ${twin}`, help: 'Keep one.' };
}

function checkText(schema: JsonSchema | undefined, text: string, path: Steps, resolved: boolean): Problem | undefined {
  try {
    if (!resolved && text.includes('${')) checkReferences(schema, text, path);
    else if (schema?.format) FORMATS.get(schema.format)?.(text);
    return undefined;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const message = schema?.['x-secret'] ? `${subjectOf(path)} does not have the right form` : error.message;
    return { path: [...path], code: error.code, message, help: error.help };
  }
}

function checkReferences(schema: JsonSchema | undefined, text: string, path: Steps): void {
  const parts = parseReferences(text);
  for (const part of parts) {
    if (typeof part === 'string' || !/^(inputs|literal)\./.test(part.name)) continue;
    const help = part.name.startsWith('inputs')
      ? 'Declare the input under "inputs" in the manifest or module.yaml.'
      : 'That prefix is reserved.';
    throw new UserError('bad-variable', `"\${${part.name}}" cannot be used here`, help);
  }
  if (schema?.['x-static']) {
    throw new UserError(
      'variable-not-allowed',
      `${subjectOf(path)} cannot come from a variable`,
      schema.type === 'array'
        ? 'Write a list. Each of its entries may be a variable.'
        : 'A plan is made without the values of variables, and needs this one. Write it out, or use an input.',
    );
  }
  const texts = parts.map((part) => (typeof part === 'string' ? part : 'variable'));
  if (!hasReference(text) || schema?.format === 'template') FORMATS.get(schema?.format)?.(texts.join(''));
}
