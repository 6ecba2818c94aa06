import type { Graph } from '../graph/graph';
import type { PluginSpec } from '../graph/specs';
import { isLiteralName, referencesIn } from '../graph/variables';
import type { AnyDefinition } from '../sdk/catalog';
import { looksSecret, mapUrlSecrets, secretNames } from '../sdk/config/secrets';
import type { Environment } from '../sdk/plugin';
import type { Secrets } from './secrets';
import type { Supplies } from './workshop';

/** Variables that no script or plugin gets. */
const DAEMON_TOKENS = ['ORGLOOP_TOKEN', 'ORGLOOP_STORE', 'PGPASSWORD'];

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
  // Scripts see every variable, so those that the graph does not name count too.
  const names = new Set([...Object.keys(env).filter(looksSecret), ...DAEMON_TOKENS]);
  for (const spec of Object.values(graph.nodes)) {
    const config = spec.kind === 'route' ? spec.then.config : spec.config;
    if (!config) continue;
    // A plugin that cannot be loaded is reported when its node is built.
    const definition =
      spec.kind === 'route' ? undefined : await (async () => supplies.definitionOf(spec))().catch(() => undefined);
    for (const name of secretNames(definition?.schema, config)) names.add(name);
    // A whole URL from a variable is often a credential, as a Slack webhook's is.
    for (const { name } of referencesIn(config))
      if (/^\w+:\/\/[^/]*(@|\/.)/.test(supplies.lookup(name) ?? '')) names.add(name);
  }
  for (const name of names) {
    const [value, label] = [supplies.lookup(name) ?? '', isLiteralName(name) ? '(sensitive)' : `\${${name}}`];
    secrets.add(value, label);
    mapUrlSecrets(value, (part) => {
      secrets.add(part, label);
      return part;
    });
  }
}
