import { distinct } from '../../base/collections';
import { didYouMean } from '../../base/suggest';
import { schema } from '../../generated/move';
import { type Address, type Kind, kindOf, nameOf, startsOf } from '../../graph/address';
import type { Move } from '../../graph/graph';
import { validPart } from '../entries';
import type { Names } from '../names';
import { type Report, type Site, within } from '../report';
import type { Declaration } from './expand';

interface Rule {
  from: string;
  to: string;
  site: Site;
  /** Of the module instance that it stands in. */
  prefix: string;
  used?: true;
}

/**
 * Every former address of each declared node. Chains are followed back from the node, so whichever link a daemon
 * has applied, one move leads from there to the present name.
 */
export function compileMoves(report: Report, declarations: Declaration[], { sites, disabled }: Names): Move[] {
  const declared = new Set(sites.keys());
  if (declarations.length === 0) return [];
  const valid = report.errors === 0;
  const rules = readRules(report, declarations);
  const byTarget = new Map<string, Rule[]>();
  for (const rule of rules) byTarget.set(rule.to, [...(byTarget.get(rule.to) ?? []), rule]);

  const moves = new Map<Address, Address>();
  const follow = (to: Address, address: Address, chain: Rule[]): void => {
    for (const [rule, from] of formerAddresses(address, byTarget)) {
      if (chain.includes(rule) || moves.has(from)) continue;
      rule.used = true;
      if (declared.has(from)) {
        const help = 'Remove this entry, or give that node another name.';
        report.add(rule.site, { path: ['from'], code: 'bad-move', message: 'What this moves is still declared', help });
        continue;
      }
      moves.set(from, to);
      follow(to, from, [...chain, rule]);
    }
  };
  for (const address of declared) follow(address, address, []);

  for (const rule of rules) {
    const { to, site, used } = rule;
    if (used || !valid || disabled.siteOf(kindOf(to as Address), nameOf(to as Address))) continue;
    const help = helpFor(rule, declared);
    report.add(site, { path: ['to'], code: 'bad-move', message: 'What this moves to is not declared', help });
  }
  return [...moves].map(([from, to]) => ({ from, to })).sort((a, b) => (a.from < b.from ? -1 : 1));
}

/** Suggests a name as the entry's own file would write it, without the prefix of its module. */
function helpFor({ to, prefix }: Rule, declared: ReadonlySet<Address>): string {
  const kind = kindOf(to as Address) as Kind | 'module';
  const names = distinct(
    [...declared].flatMap((address) => {
      if (kind === 'module') return startsOf(nameOf(address));
      return kindOf(address) === kind ? [nameOf(address)] : [];
    }),
  );
  const written = nameOf(to as Address).slice(prefix.length);
  if (prefix !== '' && names.includes(written)) {
    return 'In a module, "moved" takes the names that the module itself uses. An entry with full names belongs in the manifest.';
  }
  const own = names.filter((name) => name.startsWith(prefix)).map((name) => `${kind}.${name.slice(prefix.length)}`);
  return didYouMean(`${kind}.${written}`, own) ?? 'Correct it, or remove this entry if that is gone.';
}

function readRules(report: Report, declarations: Declaration[]): Rule[] {
  const rules = new Map<string, Rule>();
  for (const { value, site, scope } of declarations) {
    const written = validPart(report, site, schema, value);
    if (written.from === undefined || written.to === undefined) continue;
    const [from = '', to = ''] = [written.from, written.to].map((each) => each.replace('.', () => `.${scope.prefix}`));
    const first = rules.get(from);
    if (kindOf(from as Address) !== kindOf(to as Address)) {
      report.add(site, { path: ['to'], code: 'bad-move', message: '"from" and "to" must be of the same kind' });
    } else if (first) {
      const related = { note: 'The first is here', site: within(first.site, 'from') };
      report.add(site, { path: ['from'], code: 'bad-move', message: `${written.from} is moved twice`, related });
    } else rules.set(from, { from, to, site, prefix: scope.prefix });
  }
  return [...rules.values()];
}

/** By the rules that name the node itself, and by those that name a module instance around it. */
function* formerAddresses(address: Address, byTarget: ReadonlyMap<string, Rule[]>): Generator<[Rule, Address]> {
  for (const rule of byTarget.get(address) ?? []) yield [rule, rule.from as Address];
  const name = nameOf(address);
  for (let dot = name.indexOf('.'); dot !== -1; dot = name.indexOf('.', dot + 1)) {
    for (const rule of byTarget.get(`module.${name.slice(0, dot)}`) ?? []) {
      yield [rule, `${kindOf(address)}.${nameOf(rule.from as Address)}${name.slice(dot)}`];
    }
  }
}
