// What can be seen only in the graph as a whole.
import { readPath } from '../base/dot-path';
import { textOf } from '../base/json';
import { type Address, addressOf } from '../graph/address';
import { nodesOf } from '../graph/graph';
import { variableUses } from '../graph/variable-uses';
import { hasReference, isLiteralName, mentionsVariable, referencesIn } from '../graph/variables';
import { secretNames } from '../sdk/config';
import { mapSecrets } from '../sdk/config/secrets';
import { mapMembers, type Steps } from '../sdk/config/shape';
import type { SourceDefinition } from '../sdk/source';
import type { Declaration } from './modules/expand';
import { nameKey } from './names';
import type { Context, Plugged } from './nodes/context';
import { type Site, within } from './report';

const UNUSED = {
  source: { code: 'dead-source', message: 'No route takes events from this source' },
  actor: { code: 'unreachable-actor', message: 'No route wakes this actor' },
  transform: { code: 'orphan-transform', message: 'No route uses this transform' },
};

export function lint(context: Context): void {
  // After a mistake, a route that would have used a node may be missing.
  if (context.report.errors === 0) warnOfUnused(context);
  checkNamespaces(context);
  checkStoredFields(context);
  warnOfShellDefaults(context);
}

/** In a shell `${STAGE-dev}` has a default. Here a name may hold a hyphen, so it is a variable that nobody sets. */
function warnOfShellDefaults({ graph, names, report }: Context): void {
  // Searching the files is far quicker than visiting every value of a large graph.
  if (!report.files.some((file) => /\$\{[A-Z_][A-Z\d_]*-/.test(report.textOf(file)))) return;
  for (const [name, uses] of variableUses(graph)) {
    if (!/^[A-Z_][A-Z\d_]*-/.test(name)) continue;
    for (const { address, path } of uses) {
      const site = address === 'settings' ? undefined : names.sites.get(address);
      if (!site) continue;
      const help = `For a default, write "\${${name.replace('-', ':-')}}".`;
      report.warn(site, { path, code: 'bad-variable', message: `This names a variable "${name}"`, help });
    }
  }
}

function warnOfUnused({ graph, plugged, names, report }: Context): void {
  const used = { source: new Set<string>(), actor: new Set<string>(), transform: new Set<string>() };
  nodesOf(graph, 'route').forEach(({ when, then, transforms = [] }) => {
    for (const source of when.source) used.source.add(source);
    for (const { ref } of transforms) used.transform.add(ref);
    used.actor.add(then.actor);
  });
  for (const [address, { spec }] of plugged) {
    if (spec.kind === 'logger' || used[spec.kind].has(spec.name)) continue;
    const finding = { path: [nameKey(spec.kind)], ...UNUSED[spec.kind], help: 'Add a route for it, or remove it.' };
    report.warn(names.sites.get(address) as Site, finding);
  }
}

function checkNamespaces({ plugged, names, report }: Context): void {
  const owners = new Map<string, Site>();
  for (const [address, { spec, plugin }] of plugged) {
    if (spec.kind !== 'source') continue;
    const site = within(names.sites.get(address) as Site, 'id');
    for (const namespace of (plugin.definition as SourceDefinition | undefined)?.intake(spec.config).namespaces ?? []) {
      const first = owners.get(namespace);
      owners.set(namespace, first ?? site);
      if (!first) continue;
      report.add(site, {
        code: 'duplicate-namespace',
        message: `Two sources take ${namespace === '*' ? 'every namespace under /hooks' : `/hooks/${namespace}`}`,
        help: 'A namespace belongs to one source. Several routes can share that source.',
        related: { note: 'The first is here', site: first },
      });
    }
  }
}

/** Events are stored and logged, so no secret may be written into one, or into the key of an inbox. */
function checkStoredFields({ graph, plugged, names, report, configs }: Context): void {
  const enriches = (address: Address): boolean => plugged.get(address)?.spec.plugin === 'enrich';
  let secrets: Set<string> | undefined;
  const check = (address: Address, path: Steps, config: unknown): void => {
    if (!mentionsVariable(config)) return;
    secrets ??= new Set([...plugged.values()].flatMap(({ spec, plugin }) => secretNames(plugin.schema, spec.config)));
    const own = secretNames(undefined, config);
    const visit = (value: unknown, at: Steps): void => {
      if (!hasReference(value)) return void mapMembers(value, (member, step) => visit(member, [...at, step]));
      for (const { name } of referencesIn(value)) {
        if (!secrets?.has(name) && !own.includes(name)) continue;
        report.add(names.sites.get(address) as Site, {
          path: at,
          code: 'secret-in-event',
          message: `${name in configs.literals ? 'This' : name} is a secret, and this would write it into events`,
          help: "Events are stored, logged and shown. Give it to the actor in the actor's own config.",
        });
      }
    };
    visit(config, path);
  };
  for (const [address, { spec }] of plugged) {
    if (enriches(address)) check(address, ['config'], spec.config);
    if (spec.plugin === 'cron') check(address, ['config', 'schedules'], spec.config.schedules);
  }
  for (const route of nodesOf(graph, 'route')) {
    const { inbox, session_key } = route.then.config ?? {};
    if (inbox) check(addressOf(route), ['then', 'config', 'session_key'], session_key);
    route.transforms?.forEach(({ ref, config }, index) => {
      if (config && enriches(`transform.${ref}`)) check(addressOf(route), ['transforms', index, 'config'], config);
    });
  }
}

/** A secret that a module names itself is the same in all its instances, which is rarely meant. */
export function warnOfSharedSecrets({ report }: Context, { spec, plugin }: Plugged, declaration: Declaration): void {
  let copies = 1;
  for (let scope = declaration.scope; scope.parent; scope = scope.parent) copies *= scope.copies;
  if (copies < 2) return;
  mapSecrets(plugin.schema?.json, spec.config, !plugin.definition, (secret, path) => {
    const written = textOf(readPath(declaration.written, ['config', ...path.map(String)]));
    const name = referencesIn(secret).find((each) => !isLiteralName(each.name))?.name;
    if (name !== undefined && written.includes(name) && !written.includes('${inputs.')) {
      report.warn(declaration.site, {
        path: ['config', ...path],
        code: 'shared-secret',
        message: `Every instance of this module gets the same secret, ${name}`,
        help: 'Make it an input, so that the caller gives each its own, or shares one on purpose.',
      });
    }
    return secret;
  });
}
