// Schemas for editors: each stands alone, knows the plugins by name, and allows a `${VARIABLE}` for any scalar.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readSchema, root } from './schemas.mjs';

const PLUGIN_KEYS = { source: 'connector', actor: 'connector', transform: 'package', logger: 'type' };
const VARIABLE = { type: 'string', pattern: '\\$\\{' };
const RATE = '[1-9]\\d{0,5}/([1-9]\\d*)?(ms|s|m|h|d)';
const UNIT_PATTERNS = {
  duration: '^\\d+(ms|s|m|h|d)$',
  period: '^\\d+(ms|s|m|h|d)$',
  size: '^\\d+(\\.\\d+)? ?[KMGkmg]?[Bb]$',
  rate: `^${RATE}$`,
  budget: `^(none|${RATE})$`,
};
const pointer = (name) => ({ $ref: `#/definitions/${name}` });

/** By file name. */
export function editorSchemas(plugins, systemKinds) {
  const kinds = [...new Set([...plugins.flatMap(kindsOf), ...systemKinds])]
    .filter((kind) => !kind.startsWith('*'))
    .sort();
  const schemas = Object.fromEntries(
    ['project', 'group', 'module'].map((name) => [`${name}.json`, fileSchema(name, plugins, kinds)]),
  );
  if (existsSync(join(root, 'schemas/test.json'))) schemas['tests.json'] = standalone(readSchema('schemas/test.json'));
  return schemas;
}

function standalone(schema) {
  return { $schema: 'http://json-schema.org/draft-07/schema#', ...schema };
}

/** Which kinds a source has depends on its config, so it is asked as a poller and as a receiver. */
function kindsOf({ kinds, schema }) {
  const { events } = schema?.properties ?? {};
  const config = { schedules: [], events: events?.default };
  return [config, { ...config, secret: 'any' }].flatMap((each) => kinds?.(each) ?? []);
}

function fileSchema(name, plugins, kinds) {
  const schema = readSchema(`schemas/${name}.json`);
  const definitions = { variable: VARIABLE };
  for (const kind of ['source', 'actor', 'route', 'transform', 'logger']) {
    definitions[kind] = loosen(readSchema(`schemas/${kind}.json`));
    const list = schema.properties[`${kind}s`];
    list.items = name === 'group' ? pointer(kind) : { if: { type: 'string' }, else: pointer(kind) };
    if (kind !== 'route') addPlugins(definitions, kind, plugins);
  }
  // These are offered and not enforced, since globs and the kinds of other sources are valid too.
  const [kindList] = definitions.route.properties.when.properties.kinds.anyOf;
  kindList.items.examples = kinds;
  const routeKeys = plugins.flatMap(({ routeSchema }) => Object.entries(routeSchema?.properties ?? {}));
  const thenConfig = definitions.route.properties.then.properties.config;
  // Which actor a route wakes is not known here, so the keys of all are offered and none is enforced.
  for (const [key, { description }] of routeKeys) thenConfig.properties[key] ??= { description };
  schema.properties.modules.items = loosen(readSchema('schemas/module-call.json'));
  schema.properties.moved.items = loosen(readSchema('schemas/move.json'));
  schema.properties.policies.items = { if: { type: 'string' }, else: loosen(readSchema('schemas/policy.json')) };
  if (name !== 'module') schema.properties.accept.items = loosen(readSchema('schemas/acceptance.json'));
  if (name !== 'group') schema.properties.inputs.propertyNames = undefined;
  if (name === 'project') {
    schema.properties.environments.propertyNames = { pattern: '^[a-z][a-z0-9_-]*$' };
    schema.properties.required_version = loosen(schema.properties.required_version);
  }
  if (name === 'project') schema.properties.defaults = loosen(readSchema('schemas/defaults.json'));
  if (name === 'project')
    schema.properties.variables.additionalProperties = loosen(readSchema('schemas/variable.json'));
  return standalone({ ...schema, definitions });
}

function addPlugins(definitions, role, plugins) {
  const node = definitions[role];
  const key = PLUGIN_KEYS[role];
  const own = plugins.filter((each) => each.role === role && each.name !== 'script');
  node.properties[key].examples = own.map(({ name }) => name);
  node.allOf = own.map(({ name, aliases = [], schema }) => {
    definitions[schema.title] ??= loosen(schema);
    if (role === 'source') definitions[schema.title].properties.poll = node.properties.poll;
    return {
      if: { required: [key], properties: { [key]: { enum: [name, ...aliases] } } },
      then: { properties: { config: pointer(schema.title) } },
    };
  });
}

/** Drops our own keywords and formats, which an editor would misread, and lets variables through. */
function loosen(schema) {
  if (typeof schema !== 'object') return schema;
  const { format, description, default: fallback, ...rest } = schema;
  const strict = Object.fromEntries(Object.entries(rest).filter(([keyword]) => !keyword.startsWith('x-')));
  if (UNIT_PATTERNS[format]) strict.pattern = UNIT_PATTERNS[format];
  for (const keyword of ['items', 'additionalProperties', 'then', 'else']) {
    if (strict[keyword]) strict[keyword] = loosen(strict[keyword]);
  }
  if (strict.propertyNames?.format) strict.propertyNames = undefined;
  strict.properties &&= Object.fromEntries(Object.entries(strict.properties).map(([key, each]) => [key, loosen(each)]));
  const prose = { description, default: fallback };
  const takesAnyText = [strict.type ?? 'string'].flat().includes('string') && !strict.enum && !strict.pattern;
  return takesAnyText || strict.properties
    ? { ...prose, ...strict }
    : { ...prose, anyOf: [strict, pointer('variable')] };
}
