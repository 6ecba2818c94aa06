import { looksSecret } from '../graph/credentials';
import { allNodes, type Graph } from '../graph/graph';
import type { NodeSpec, PluginSpec } from '../graph/specs';
import { isLiteralName, type Lookup, mentionsVariable, referencesIn } from '../graph/variables';
import type { AnyDefinition } from '../sdk/catalog';
import { mapUrlSecrets } from '../sdk/config/secrets';
import type { Environment } from '../sdk/plugin';
import type { Schema } from '../sdk/schema';
import { variableRoles } from './secret-variables';
import type { Secrets } from './secrets';

/** Variables that no script or plugin gets. */
const DAEMON_TOKENS = ['ORGLOOP_TOKEN', 'ORGLOOP_STORE', 'PGPASSWORD'];
/** The settings of orgloop itself and of Node. */
const OWN_SETTING = /^(?:ORGLOOP_.*|NODE_EXTRA_CA_CERTS|NODE_ENV|(?:https?|no)_proxy)$/i;
const SWITCH = /^(?:true|false|none|null|enabled?|disabled?|required|optional|undefined)$/i;
const WORD = /^(?:[a-z]{1,10}|[A-Z]{1,10})\d?$/;
const PORT_OR_COUNT = /^\d{1,5}$/;

export function withoutDaemonTokens(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !DAEMON_TOKENS.includes(name)));
}

/** The variables that scripts see. */
export interface VariableValues {
  all(): Environment;
  /** The names that the project itself gives a value, as opposed to those that only the process's environment has. */
  projectNames(): string[];
}

export interface Concealed {
  /** The variables whose values must not be stored. */
  secretNames: ReadonlySet<string>;
  /** Call it once the graph runs. It stops hiding the values that this graph is the first to use in a public field. */
  showPublicValues(): void;
}

interface ConcealDependencies {
  lookup: Lookup;
  definitionOf(spec: PluginSpec): AnyDefinition | undefined | Promise<AnyDefinition | undefined>;
}

/** Tells `secrets` of every value that no message may show, before anything runs that could put one in a message. */
export async function concealSecrets(
  secrets: Secrets,
  graph: Graph,
  dependencies: ConcealDependencies,
  variables: VariableValues,
): Promise<Concealed> {
  const env = variables.all();
  const valueFor = (name: string): string => (Object.hasOwn(env, name) ? env[name] : dependencies.lookup(name)) ?? '';
  const schemas = await schemasOf(graph, dependencies);
  const roles = variableRoles(graph, (spec) => schemas.get(spec));
  const names = new Set([...DAEMON_TOKENS, ...[...roles.secret].filter((name) => !SWITCH.test(valueFor(name)))]);
  // Scripts see every variable, so those that the graph does not name count too.
  for (const [name, value = ''] of Object.entries(env)) {
    if (looksSecret(name) && !isSetting(name, value)) names.add(name);
    else if (/^[\w+.-]+:\/\/\S+$/.test(value)) concealUrl(secrets, value, `\${${name}}`);
  }
  // A whole URL from a variable is often a credential, as a Slack webhook's is.
  const configs = allNodes(graph).map((spec) => (spec.kind === 'route' ? spec.then.config : spec.config));
  for (const { name } of referencesIn(configs)) if (/^\w+:\/\/[^/]*(@|\/.)/.test(valueFor(name))) names.add(name);
  for (const name of names) {
    const value = valueFor(name);
    const label = isLiteralName(name) ? '(sensitive)' : `\${${name}}`;
    secrets.add(value, label);
    concealUrl(secrets, value, label);
  }

  const others = variables.projectNames().filter((name) => !names.has(name) && !OWN_SETTING.test(name));
  const publicValues = [...roles.public].filter((name) => !names.has(name)).map(valueFor);
  const unused = others.filter((name) => !roles.public.has(name));
  // What the YAML spells out, such as a node's name, is public too, in whichever variable it also stands.
  const publicText = unused.length > 0 ? `${publicValues.join('\n')}\n${JSON.stringify(graph.nodes)}` : '';
  for (const name of unused) {
    const value = valueFor(name);
    if (SWITCH.test(value) || PORT_OR_COUNT.test(value) || publicText.includes(value)) continue;
    // A word such as `prod` is hidden where it stands alone, and may be part of a wake's key.
    const isWord = WORD.test(value);
    secrets.presume(value, `\${${name}}`, { wholeWord: isWord });
    if (!isWord) names.add(name);
  }
  return { secretNames: names, showPublicValues: () => secrets.stopPresuming(publicValues) };
}

async function schemasOf(graph: Graph, dependencies: ConcealDependencies): Promise<Map<NodeSpec, Schema | undefined>> {
  const schemas = new Map<NodeSpec, Schema | undefined>();
  for (const spec of allNodes(graph)) {
    if (spec.kind === 'route' || !mentionsVariable(spec)) continue;
    try {
      schemas.set(spec, (await dependencies.definitionOf(spec))?.schema);
    } catch {
      // A plugin that cannot be loaded is reported when its node is built.
    }
  }
  return schemas;
}

/**
 * Whether a variable is named like a secret but holds a setting, as `USE_AUTH=true` and `ORDER_KEY=name` do. Hiding
 * those would redact every "true" and "name".
 */
function isSetting(name: string, value: string): boolean {
  if (SWITCH.test(value)) return true;
  return (
    /(?:^|_)(?:auth|(?<!(?:api|secret|access|private)_)key|signature|cookie|credentials)$/i.test(name) &&
    WORD.test(value)
  );
}

/** A password that repeats a word of its URL, as in `postgres://postgres:postgres@…`, is hidden only as part of it. */
function concealUrl(secrets: Secrets, url: string, label: string): void {
  mapUrlSecrets(url, (part) => {
    secrets.add(url.split(part).length > 2 && WORD.test(part) ? url : part, label);
    return part;
  });
}
