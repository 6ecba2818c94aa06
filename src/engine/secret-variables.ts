// Decides which variables hold secrets, by the fields in which the graph uses them.
import { allNodes, type Graph } from '../graph/graph';
import type { NodeSpec } from '../graph/specs';
import { hasReference, mentionsVariable, referencesIn, substitute } from '../graph/variables';
import { secretNames as secretsIn } from '../sdk/config/secrets';
import { childSchema, mapMembers } from '../sdk/config/shape';
import type { JsonSchema, Schema } from '../sdk/schema';
import type { PluginDependencies } from './plugin-builder';

export interface VariableRoles {
  /** Used in a secret field, or named like a credential. A public use elsewhere changes nothing. */
  secret: Set<string>;
  /** Used in a field whose value orgloop may show, such as a repository, a channel or a duration. */
  public: Set<string>;
}

/** What a program or a service is handed under these keys may be anything, so no use there makes a variable public. */
const FREE_FORM_KEYS = new Set(['command', 'args', 'env', 'headers', 'body_template', 'token_command']);

/** `schemaOf` gives the schema of a node's config, if its plugin has one. */
export function variableRoles(graph: Graph, schemaOf: (spec: NodeSpec) => Schema | undefined): VariableRoles {
  const roles: VariableRoles = { secret: new Set(), public: new Set() };
  const addPublic = (value: unknown): void => {
    for (const { name } of referencesIn(value)) roles.public.add(name);
  };
  const visitConfig = (schema: JsonSchema | undefined, value: unknown): void => {
    if (hasReference(value)) addPublic(schema?.format === 'url' ? withoutPath(value) : value);
    mapMembers(
      value,
      (member, step) => FREE_FORM_KEYS.has(String(step)) || visitConfig(childSchema(schema, step), member),
    );
  };
  addPublic({ ...graph.settings, variables: undefined, policies: undefined });
  for (const name of secretsIn(undefined, graph.settings.variables)) roles.secret.add(name);
  for (const spec of allNodes(graph)) {
    if (!mentionsVariable(spec)) continue;
    const schema = schemaOf(spec);
    for (const name of secretsIn(schema, spec.kind === 'route' ? spec : spec.config)) roles.secret.add(name);
    if (spec.kind === 'route') {
      // A wake's key is stored, so it keeps a secret's name and not its value.
      addPublic([spec.when, spec.then.delivery, { ...spec.wake, key: undefined }]);
      visitConfig(undefined, [spec.then.config, spec.transforms]);
    } else {
      addPublic({ ...spec, config: undefined });
      if (schema) visitConfig(schema.json, spec.config);
    }
  }
  return roles;
}

/** A wake's key is stored and shown, so a secret stays `${NAME}` in it, which groups events just the same. */
export function keyWithoutSecrets(
  key: string,
  { lookup, secretNames }: Pick<PluginDependencies, 'lookup' | 'secretNames'>,
): string {
  return substitute(key, (name) => {
    const value = lookup(name);
    return value && secretNames?.has(name) && !value.includes('{{') ? `\${${name}}` : value;
  });
}

/** Many services take a token in a URL's path or query. */
function withoutPath(url: string): string {
  return /^(?:\w+:\/\/)?(?:\$\{[^}]*\}|[^/?])*/.exec(url)?.[0] ?? '';
}
