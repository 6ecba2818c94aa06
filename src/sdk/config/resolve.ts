// Gives variables their values, in the daemon and wherever its engine runs. No message here shows a value.
import { readPath } from '../../base/dot-path';
import { UserError } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { schema as actor } from '../../generated/actor';
import { schema as defaults } from '../../generated/defaults';
import { schema as logger } from '../../generated/logger';
import { schema as route } from '../../generated/route';
import { schema as source } from '../../generated/source';
import { schema as transform } from '../../generated/transform';
import type { NodeSpec, Settings } from '../../graph/specs';
import {
  hasReference,
  isLiteralName,
  type Lookup,
  mentionsVariable,
  referencesIn,
  substitute,
} from '../../graph/variables';
import type { Definition } from '../plugin';
import type { JsonSchema, Problem, Schema } from '../schema';
import { checkResolved, hasErrors } from './check';
import { mapSecrets } from './secrets';
import { childSchema, mapMembers, type Steps, typesOf, withDefaults } from './shape';

export { secretNames } from './secrets';

const SPEC_SCHEMAS = { source, actor, route, transform, logger };

/** A plugin's config as the plugin gets it: variables replaced and converted, defaults filled in, and checked. */
export async function resolveConfig<Config>(
  definition: Pick<Definition<Config, unknown>, 'schema' | 'check'>,
  written: JsonObject,
  lookup: Lookup,
): Promise<{ config: Config; problems: Problem[] }> {
  const { schema } = definition;
  const unset: Problem[] = [];
  const config = withDefaults(schema.json, fill(schema.json, written, [], lookup, unset)) as Config;
  if (unset.length > 0) return { config, problems: unset };
  // The compiler has judged the paths that are written out, and those in a graph of format 1 must go on working.
  const counts = ({ code, path }: Problem): boolean => code !== 'bad-path' || hasReference(writtenAt(written, path));
  const problems = [...checkResolved(schema, config).filter(counts), ...signingSecretsWithLineBreak(schema, config)];
  if (!hasErrors(problems)) problems.push(...((await definition.check?.(config)) ?? []).filter(counts));
  return { config, problems: problems.map((problem) => withoutValues(problem, written, lookup)) };
}

/** `echo` and many editors add a line break, which nobody sees and the sender's copy of the secret does not have. */
function signingSecretsWithLineBreak(schema: Schema, config: unknown): Problem[] {
  const problems: Problem[] = [];
  mapSecrets(schema.json, config, false, (secret, path) => {
    const key = String(path.findLast((step) => typeof step === 'string'));
    if (key.endsWith('secret') && /[\r\n]$/.test(secret)) {
      const message = 'The secret ends in a line break, so no signature would match';
      problems.push({ path, code: 'bad-secret', message, help: 'Set it again without one.' });
    }
    return secret;
  });
  return problems;
}

/**
 * The same for all of a spec but a plugin's `config` and its steps' overrides, which go through `resolveConfig`.
 * In `then.config` a variable stays text, unless the actor's `routeSchema` is given and wants something else.
 */
export function resolveSpec<S extends NodeSpec>(
  spec: S,
  lookup: Lookup,
  routeSchema?: Schema,
): { spec: S; problems: Problem[] } {
  if (!mentionsVariable(spec)) return { spec, problems: [] };
  const problems: Problem[] = [];
  const schema = SPEC_SCHEMAS[spec.kind];
  const resolved = fill(schema.json, spec, [], lookup, problems, isPluginConfig) as S;
  if (problems.length === 0) problems.push(...problemsOfVariables(schema, spec, resolved, lookup));
  if (resolved.kind === 'transform' && String(resolved.on_error) === 'halt') resolved.on_error = 'hold';
  if (resolved.kind === 'route' && spec.kind === 'route') {
    for (const step of resolved.transforms ?? []) if (String(step.on_error) === 'halt') step.on_error = 'hold';
    const written = spec.then.config;
    const config = resolved.then.config;
    if (routeSchema && written && config && problems.length === 0) {
      for (const key of Object.keys(routeSchema.json.properties ?? {})) {
        if (key in written) config[key] = fill(childSchema(routeSchema.json, key), written[key], [], lookup, []);
      }
      for (const problem of problemsOfVariables(routeSchema, written, config, lookup)) {
        problems.push({ ...problem, path: ['then', 'config', ...problem.path] });
      }
    }
  }
  return { spec: resolved, problems };
}

export function resolveSettings(all: Settings, lookup: Lookup): { settings: Settings; problems: Problem[] } {
  // Variables are resolved as they are read, before all else, and policies never are.
  const { variables: _variables, policies: _policies, ...written } = all;
  const problems: Problem[] = [];
  const settings = fill(defaults.json, written, [], lookup, problems) as Settings;
  return {
    settings,
    problems: problems.length > 0 ? problems : problemsOfVariables(defaults, written, settings, lookup),
  };
}

function isPluginConfig(path: Steps): boolean {
  if (path[0] === 'secret_program') return true;
  return path.at(-1) === 'config' && (path.length === 1 || (path.length === 3 && path[0] === 'transforms'));
}

function fill(
  schema: JsonSchema | undefined,
  value: unknown,
  path: Steps,
  lookup: Lookup,
  problems: Problem[],
  skip?: (path: Steps) => boolean,
): unknown {
  if (skip?.(path)) return value;
  if (typeof value !== 'string') {
    return mapMembers(value, (member, step) =>
      fill(childSchema(schema, step), member, [...path, step], lookup, problems, skip),
    );
  }
  try {
    return hasReference(value) ? convert(schema, substitute(value, lookup)) : substitute(value, lookup);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const unset = referencesIn(value).filter(
      ({ name, fallback }) => fallback === undefined && lookup(name) === undefined,
    );
    if (unset.length === 0) problems.push({ path, code: error.code, message: error.message });
    for (const name of new Set(unset.map(({ name }) => name)))
      problems.push({ path, code: error.code, message: `${name} is not set`, unset: name });
    return value;
  }
}

/** Text that does not convert is left as it is, for the schema to refuse. */
function convert(schema: JsonSchema | undefined, text: string): unknown {
  const types = typesOf(schema);
  if (types.length === 0) return schema?.enum?.find((each) => String(each) === text) ?? text;
  if (types.includes('string')) return text;
  const word = text.trim();
  if (types.includes('boolean') && /^(?:true|false)$/i.test(word)) return word.toLowerCase() === 'true';
  if ((types.includes('number') || types.includes('integer')) && /^-?\d+(?:\.\d+)?$/.test(word)) return Number(word);
  if (!types.includes('array')) return text;
  const members = word.split(',').map((member) => member.trim());
  return members.filter(Boolean).map((member) => convert(schema?.items, member));
}

/** The compiler has checked all else, and a spec differs in form from the YAML that its schema describes. */
function problemsOfVariables(schema: Schema, written: unknown, resolved: unknown, lookup: Lookup): Problem[] {
  return checkResolved(schema, resolved)
    .filter(({ path, onKey }) => !onKey && hasReference(writtenAt(written, path)))
    .map((problem) => withoutValues(problem, written, lookup));
}

/** A variable may have become a list, so the path can go on past it. */
function writtenAt(written: unknown, path: Steps): unknown {
  let value = written;
  for (const step of path) if (typeof value !== 'string') value = readPath(value, [String(step)]);
  return value;
}

function withoutValues(problem: Problem, written: unknown, lookup: Lookup): Problem {
  const here = writtenAt(written, problem.path);
  const names = [...new Set(referencesIn(here).map(({ name }) => name))];
  const values = referencesIn(written).flatMap(({ name }) => lookup(name) || []);
  const own = names.flatMap((name) => lookup(name) || []);
  const scrub = (text: string): string => {
    let clean = text;
    // A list of choices comes from the schema, and a misspelt value is often a part of one of them.
    if (problem.code !== 'not-a-choice')
      for (const value of values) if (value.length >= 4) clean = clean.replaceAll(value, '…');
    // A message may also quote a short value, or just a part of one, such as a member of a list.
    const reveals = (inner: string): boolean =>
      inner === '…' ||
      (!problem.path.includes(inner) && own.some((value) => value.includes(inner) || inner.includes(value)));
    return clean.replace(/"([^"]+)"/g, (quote, inner: string, at) =>
      !reveals(inner) ? quote : at ? 'the value' : 'The value',
    );
  };
  const shown = typeof here === 'string' ? names.filter((name) => !isLiteralName(name)) : [];
  const message = scrub(problem.message) + (shown.length > 0 ? ` (from ${shown.join(', ')})` : '');
  if (problem.code === 'wrong-type') return { ...problem, message, help: undefined };
  return { ...problem, message, help: problem.help && scrub(problem.help) };
}
