import { allNodes, type Graph } from '../graph/graph';
import type { PluginSpec } from '../graph/specs';
import { isLiteralName, referencesIn } from '../graph/variables';
import type { AnyDefinition } from '../sdk/catalog';
import { looksSecret, mapUrlSecrets, secretNames } from '../sdk/config/secrets';
import type { Environment } from '../sdk/plugin';
import type { Supplies } from './plugin-builder';
import type { Secrets } from './secrets';

/** Variables that no script or plugin gets. */
const DAEMON_TOKENS = ['ORGLOOP_TOKEN', 'ORGLOOP_STORE', 'PGPASSWORD'];
const SWITCH = /^(?:true|false|none|null|enabled?|disabled?|required|optional|undefined)$/i;
const WORD = /^(?:[a-z]{1,10}|[A-Z]{1,10})\d?$/;

export function withoutDaemonTokens(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !DAEMON_TOKENS.includes(name)));
}

/** Tells `secrets` of every value that no message may show, before anything runs that could put one in a message. */
export async function concealSecrets(
  secrets: Secrets,
  graph: Graph,
  supplies: Pick<Supplies, 'lookup'> & {
    definitionOf(spec: PluginSpec): AnyDefinition | undefined | Promise<AnyDefinition | undefined>;
  },
  env: Environment,
): Promise<void> {
  const valueFor = (name: string): string => (Object.hasOwn(env, name) ? env[name] : supplies.lookup(name)) ?? '';
  const names = new Set(DAEMON_TOKENS);
  // Scripts see every variable, so those that the graph does not name count too.
  for (const [name, value = ''] of Object.entries(env)) {
    if (looksSecret(name) && !isSetting(name, value)) names.add(name);
    else if (/^[\w+.-]+:\/\/\S+$/.test(value)) concealUrl(secrets, value, `\${${name}}`);
  }
  for (const spec of allNodes(graph)) {
    const config = spec.kind === 'route' ? spec.then.config : spec.config;
    if (!config) continue;
    // A plugin that cannot be loaded is reported when its node is built.
    const definition =
      spec.kind === 'route' ? undefined : await (async () => supplies.definitionOf(spec))().catch(() => undefined);
    for (const name of secretNames(definition?.schema, config)) if (!SWITCH.test(valueFor(name))) names.add(name);
    // A whole URL from a variable is often a credential, as a Slack webhook's is.
    for (const { name } of referencesIn(config)) if (/^\w+:\/\/[^/]*(@|\/.)/.test(valueFor(name))) names.add(name);
  }
  for (const name of names) {
    const [value, label] = [valueFor(name), isLiteralName(name) ? '(sensitive)' : `\${${name}}`];
    secrets.add(value, label);
    concealUrl(secrets, value, label);
  }
}

/** The likes of `USE_AUTH=true` and `ORDER_KEY=name`, which would turn each "true" or "name" into a label. */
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
