// Compiles `policies`. Whether they hold is found out later, by reach.
import type { JsonObject } from '../base/json';
import { didYouMean } from '../base/suggest';
import { type PolicyEntry, schema } from '../generated/policy';
import { KINDS } from '../graph/address';
import { nodesOf } from '../graph/graph';
import { type PolicySpec, REACH_RULES, type ReachRule } from '../graph/specs';
import { compileSchema } from '../sdk/config/compile';
import { asSet } from '../sdk/config/shape';
import { isLike } from '../sdk/meaning/value-tests';
import { type ValidPart, validPart } from './entries';
import type { Declaration } from './modules/expand';
import type { Context } from './nodes/context';
import { Conditions } from './nodes/when';
import { type Site, within } from './report';

type Entry = ValidPart<PolicyEntry>;

const RULES = [...REACH_RULES, 'require'] as const;

/** Adds the policies to the graph's settings, once all nodes are compiled. Gives the site of each. */
export function compilePolicies(context: Context, declarations: readonly Declaration[]): Map<string, Site> {
  const { report, graph } = context;
  const sites = new Map<string, Site>();
  const policies: [string, PolicySpec][] = [];
  for (const declaration of declarations) {
    const { list, value, site, scope } = declaration;
    if (list !== 'policies') continue;
    const errors = report.errors;
    const entry = validPart(report, site, schema, value);
    if (report.errors > errors) continue;
    const name = `${scope.prefix}${entry.name}`;
    const first = sites.get(name);
    if (first) {
      const related = { note: 'The first is here', site: first };
      report.add(site, {
        path: ['name'],
        code: 'duplicate-name',
        message: `Two policies are named "${name}"`,
        related,
      });
    } else if (RULES.filter((rule) => entry[rule]).length !== 1) {
      const message = 'A policy has exactly one of "never", "only", "always" and "require"';
      report.add(site, { path: ['name'], code: 'bad-policy', message, help: 'Give each rule a policy of its own.' });
    } else {
      sites.set(name, within(site, 'name'));
      policies.push([name, policyOf(context, entry, declaration)]);
    }
  }
  if (policies.length > 0) graph.settings.policies = Object.fromEntries(policies.sort(([a], [b]) => (a < b ? -1 : 1)));
  return sites;
}

function policyOf(context: Context, entry: Entry, declaration: Declaration): PolicySpec {
  const policy: PolicySpec = entry.description ? { description: entry.description } : {};
  const under = (key: string): Declaration => ({ ...declaration, site: within(declaration.site, key) });
  for (const rule of REACH_RULES) if (entry[rule]) policy[rule] = reachRuleOf(context, entry[rule], under(rule));
  if (entry.require) policy.require = requirementOf(context, entry.require, under('require'));
  return policy;
}

function reachRuleOf(context: Context, rule: NonNullable<Entry['never']>, declaration: Declaration): ReachRule {
  const { site, scope } = declaration;
  const { unsigned, ...conditions } = rule.when ?? {};
  const when: ReachRule['when'] = new Conditions(context).compile(conditions, declaration);
  if (unsigned !== undefined) when.unsigned = unsigned;

  const { actor, connector } = rule.reaches ?? {};
  const reaches: ReachRule['reaches'] = {};
  if (actor === undefined && connector === undefined) {
    context.report.add(site, {
      path: ['reaches'],
      code: 'missing-key',
      message: '"reaches" needs "actor" or "connector"',
    });
  }
  const actorOf = (name: string): string => {
    const path = ['reaches', 'actor'];
    // A policy holds for every environment, and those without its actor keep to it trivially.
    if (!context.names.find('actor', scope, name) && context.names.whereDisabled('actor', scope, name))
      return scope.prefix + name;
    if (!name.includes('*')) return context.names.resolve('actor', scope, name, site, path) ?? name;
    warnIfNoneIsLike(context, `actor.${scope.prefix}${name}`, within(site, ...path));
    return scope.prefix + name;
  };
  if (actor !== undefined) reaches.actor = asSet(listOf(actor).map(actorOf));
  if (connector !== undefined) {
    reaches.connector = asSet(listOf(connector).map((name) => connectorOf(context, name, site)));
  }
  return { when, reaches };
}

/** A misspelt name would make a policy that nothing can break. */
function connectorOf({ catalog, graph, report }: Context, name: string, site: Site): string {
  const builtIn = catalog.find('actor', name)?.name;
  const used = nodesOf(graph, 'actor').map(({ plugin }) => plugin);
  if (builtIn === undefined && !used.includes(name)) {
    const known = [...catalog.all('actor').map((definition) => definition.name), ...used];
    const message = `No actor has the connector "${name}", and it is not built in`;
    report.add(site, { path: ['reaches', 'connector'], code: 'bad-policy', message, help: didYouMean(name, known) });
  }
  return builtIn ?? name;
}

function requirementOf(
  context: Context,
  written: NonNullable<Entry['require']>,
  { site, scope }: Declaration,
): PolicySpec['require'] {
  const { report } = context;
  const json = written.schema as JsonObject;
  report.attempt(site, ['schema'], () => compileSchema(json, true));
  const of = listOf(written.of).flatMap((pattern) => {
    const kind = [...KINDS, '*'].find((each) => pattern === each || pattern.startsWith(`${each}.`));
    if (kind === undefined) {
      const help = `Begin with the kind, as in "route.${pattern}".`;
      report.add(site, { path: ['of'], code: 'bad-policy', message: `"${pattern}" is not an address`, help });
      return [];
    }
    const address = `${kind}.${scope.prefix}${pattern.slice(kind.length + 1) || '*'}`;
    warnIfNoneIsLike(context, address, within(site, 'of'));
    return address;
  });
  return { of: asSet(of), schema: json };
}

function warnIfNoneIsLike({ names, report }: Context, pattern: string, site: Site): void {
  if ([...names.sites.keys()].some(isLike(pattern).holds)) return;
  report.warn(site, { code: 'idle-policy', message: `Nothing has an address like ${pattern}` });
}

function listOf(value: string | (string | undefined)[] | undefined): string[] {
  return [value].flat().filter((each) => each !== undefined);
}
