import { joinPath, parsePath, readPath } from '../../base/dot-path';
import { UserError } from '../../base/errors';
import { isObject, type JsonObject, textOf } from '../../base/json';
import { LIMITS } from '../../base/limits';
import { didYouMean } from '../../base/suggest';
import { hasReference } from '../../graph/variables';
import { checkValue, withDefaults } from '../../sdk/config';
import { compileSchema } from '../../sdk/config/compile';
import { mapSecrets } from '../../sdk/config/secrets';
import type { Steps } from '../../sdk/config/shape';
import type { JsonSchema, Problem, Schema } from '../../sdk/schema';
import type { Unit } from '../load';
import { type Report, type Site, within } from '../report';
import { hasSpellings, marked, plain, withText } from '../yaml/spelling';
import { checkExpansion } from '../yaml/values';

type Owner = 'project' | 'module';

// The escape comes first, so that `$${inputs.x}` is passed over.
const INPUT = /\$\$\{|\$\{inputs\.([\w.-]+(?:\[[^{}\]]*\][\w.-]*)*)(?::-([^}]*))?\}/g;
const ONLY_INPUT = /^\$\{inputs\.([\w.-]+(?:\[[^{}\]]*\][\w.-]*)*)(?::-([^}]*))?\}$/;

/** Where one instance or environment gets its inputs. */
export interface Given {
  site: Site;
  /** What stands under `inputs` at the site. */
  shared: JsonObject;
  /** The instance's entry under `for_each`. */
  each?: { key: string; inputs: JsonObject };
}

/** The inputs of one instance or environment. */
export interface InputValues {
  declared: Inputs;
  values: JsonObject;
}

/** The inputs that the project or one module declares. */
export class Inputs {
  readonly #report: Report;
  readonly #owner: Owner;
  /** Absent if the declarations have mistakes. */
  readonly #schema: Schema | undefined;
  /** Numbers here keep how they were written; see `yaml/spelling.ts`. */
  readonly #defaults: JsonObject = {};

  constructor(report: Report, { heads }: Unit, owner: Owner) {
    this.#report = report;
    this.#owner = owner;
    const declared = heads.flatMap(({ value, site }) =>
      Object.entries((value.inputs ?? {}) as Record<string, JsonSchema | null>).map(([name, json]) => {
        return { name, json: withOwnText(json ?? {}), site: within(site, 'inputs', name) };
      }),
    );
    const errors = report.errors;
    for (const { name, json, site } of declared) {
      if (json.default !== undefined) this.#defaults[name] = marked(json).default;
      const schema = report.attempt(site, [], () => compileInput(json));
      if (schema && json.default != null) report.addAll(within(site, 'default'), checkValue(schema, json.default));
    }
    if (heads.length === 0 || report.errors > errors) return;
    this.#schema = compileSchema(
      {
        type: 'object',
        additionalProperties: false,
        properties: Object.fromEntries(declared.map(({ name, json }) => [name, json])),
        required: declared.filter(({ json }) => json.default === undefined).map(({ name }) => name),
      },
      true,
    );
  }

  /** One instance's inputs with their defaults, or undefined if they are wrong. */
  accept({ site: call, shared, each }: Given): JsonObject | undefined {
    const own = each?.inputs ?? {};
    const report = this.#report;
    const schema = this.#schema;
    if (!schema) return undefined;
    const errors = report.errors;
    const isOptional = (name: string): boolean => schema.json.properties?.[name]?.default === null;
    const entries = Object.entries({ ...marked(shared), ...marked(own) });
    const merged = Object.fromEntries(entries.filter(([name, value]) => value !== null || !isOptional(name)));
    const ownPath = each ? ['for_each', each.key] : ['inputs'];
    report.attempt(call, ownPath, () => checkExpansion(merged, 'This input'));
    if (report.errors > errors) return undefined;
    const given = withText(schema.json, plain(merged));
    mapSecrets(schema.json, given, true, (secret) => {
      if (!secret.includes('${')) report.secrets.add(secret);
      return secret;
    });
    for (const problem of checkValue(schema, given)) {
      const [name] = problem.path;
      const place = name === undefined || Object.hasOwn(own, name) ? ownPath : ['inputs'];
      report.add(within(call, ...place), { ...problem, message: this.#messageOf(problem) });
    }
    return report.errors > errors
      ? undefined
      : plain(withDefaults(schema.json, { ...this.#defaults, ...marked(given) }));
  }

  /** The keys at the top are the inputs themselves, so a message calls them that. */
  #messageOf({ code, path, key, message }: Problem): string {
    if (code === 'unknown-key' && path.length === 1) return `The ${this.#owner} has no input "${key}"`;
    return code === 'missing-key' && path.length === 0 ? `The input "${key}" is missing` : message;
  }

  /** A copy of an entry with each `${inputs.name}` replaced, or undefined if one could not be. */
  fill(site: Site, entry: unknown, inputs: JsonObject): unknown {
    const errors = this.#report.errors;
    const values = marked(inputs);
    const visit = (value: unknown, path: Steps): unknown => {
      if (typeof value === 'string') {
        return usesInputs(value) ? this.#report.attempt(site, path, () => fillText(value, values, this.#owner)) : value;
      }
      if (Array.isArray(value)) return value.map((member, index) => visit(member, [...path, index]));
      if (!isObject(value)) return value;
      const entries = Object.entries(value).flatMap(([key, member]) => {
        const filled = visit(member, [...path, key]);
        // An optional input that was not given takes its key with it.
        return filled === null && member !== null ? [] : [[textOf(visit(key, [...path, key])), filled]];
      });
      return Object.fromEntries(entries);
    };
    const filled = visit(marked(entry), []);
    if (this.#report.errors > errors) return undefined;
    return hasSpellings(entry) || hasSpellings(inputs) ? plain(filled) : filled;
  }

  /** A prompt is stored and shown as it is, and the daemon fills in no variable, so neither may come in by an input. */
  fillPrompt(text: string, inputs: JsonObject): string {
    let length = text.length;
    return text.replace(INPUT, (all, path: string | undefined, fallback: string | undefined, at: number) => {
      if (path === undefined) return text.startsWith('inputs.', at + all.length) ? '${' : all;
      const value = textOf(readInput(marked(inputs), path, fallback, this.#owner));
      const [name = ''] = parsePath(path);
      mapSecrets(this.#schema?.json, { [name]: inputs[name] }, true, (secret) => {
        if (!value.includes(secret)) return secret;
        throw new UserError('secret-in-prompt', `The input "${path}" is a secret, and the prompt would show it`);
      });
      length += value.length;
      if (length > LIMITS.attachedFileBytes) throw tooLong();
      if (!hasReference(value)) return value;
      const help = 'A prompt gets no values of variables. Write the value out.';
      throw new UserError('variable-not-allowed', `The prompt uses the input "${path}", which holds a variable`, help);
    });
  }
}

export function usesInputs(text: string): boolean {
  return text.includes('${inputs.');
}

/** An input that takes text takes its own default and choices as text too. */
function withOwnText(json: JsonSchema): JsonSchema {
  return withText({ properties: { default: json, enum: { items: json } } }, json);
}

function compileInput(json: JsonSchema): Schema {
  if (typeof json.required !== 'boolean') return compileSchema(json, true);
  const help = 'Remove it. An input is required unless it has a "default", which may be null.';
  throw new UserError('bad-schema', '"required" cannot be true or false here', help);
}

function readInput(inputs: JsonObject, path: string, fallback: string | undefined, owner: Owner): unknown {
  const [name = '', ...below] = parsePath(path);
  if (!Object.hasOwn(inputs, name)) {
    const file = owner === 'module' ? 'module.yaml' : 'the manifest';
    const help = didYouMean(name, Object.keys(inputs)) ?? `Declare it under "inputs" in ${file}.`;
    throw new UserError('unknown-input', `The ${owner} has no input "${name}"`, help);
  }
  const value = readPath(inputs[name], below) ?? fallback;
  if (value !== undefined || inputs[name] === null) return value ?? null;
  throw new UserError('unknown-input', `The input "${name}" has no "${joinPath(below)}"`);
}

function fillText(text: string, inputs: JsonObject, owner: Owner): unknown {
  const only = ONLY_INPUT.exec(text);
  if (only) return readInput(inputs, only[1] ?? '', only[2], owner);
  let length = text.length;
  return text.replace(INPUT, (all, path: string | undefined, fallback: string | undefined) => {
    const filled = path === undefined ? all : textOf(readInput(inputs, path, fallback, owner));
    length += filled.length;
    if (length <= LIMITS.attachedFileBytes) return filled;
    throw tooLong();
  });
}

function tooLong(): UserError {
  return new UserError('too-large', 'With its inputs filled in, this text is longer than the limit of 1MB');
}
