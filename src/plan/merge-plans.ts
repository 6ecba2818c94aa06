// One plan for several environments, in which what they share stands once.
import { distinct, groupBy } from '../base/collections';
import { mergeDiagnostics } from '../base/diagnostic';
import { type Found, mergeFound } from '../base/environments';
import { stringifyJson } from '../base/json';
import { KINDS, kindOf } from '../graph/address';
import type { Change, Field, Plan, Summary } from './plan';

export function mergePlans(plans: readonly [Found<Plan>, ...Found<Plan>[]]): Plan {
  const { result: first } = plans[0];
  if (plans.length === 1) return first;
  const all = plans.map(({ result }) => result);
  const merged = <Item extends object>(itemsOf: (plan: Plan) => readonly Item[]): Item[] =>
    mergeFound(plans, itemsOf, (item) => stringifyJson(item));
  const united = <Item>(itemsOf: (plan: Plan) => readonly Item[]): Item[] => [
    ...new Map(all.flatMap(itemsOf).map((item) => [stringifyJson(item), item])).values(),
  ];

  const changes = mergeChanges(plans);
  const settings = mergeFields(plans, (plan) => plan.settings);
  const summary: Summary = { add: 0, change: settings.length > 0 ? 1 : 0, remove: 0, move: 0 };
  for (const { action } of changes) summary[action]++;
  const changed = new Set(changes.map(({ address }) => address));
  const unchanged = new Map(all.flatMap((plan) => plan.unchanged).map((node) => [node.address, node]));
  const reach = merged((plan) => plan.reach ?? []);
  return {
    baseline: first.baseline,
    environments: plans.map(({ environment = '', result }) => ({ name: environment, summary: result.summary })),
    summary,
    // An empty list says that nobody wakes differently, which is not so if an environment is new.
    reach: reach.length > 0 || all.every((plan) => plan.reach) ? reach : undefined,
    rememberingSteps: united((plan) => plan.rememberingSteps ?? []),
    modules: Object.assign({}, ...all.map(({ modules }) => modules)),
    settings,
    changes,
    unchanged: [...unchanged.values()].filter(({ address }) => !changed.has(address)),
    risks: merged((plan) => plan.risks),
    wakeLimits: merged((plan) => plan.wakeLimits),
    newVariables: merged((plan) => plan.newVariables),
    suggestions: united((plan) => plan.suggestions),
    warnings: mergeDiagnostics(plans.map(({ environment, result }) => ({ environment, result: result.warnings }))),
    picture: {
      edges: united((plan) => plan.picture.edges),
      omitted: Math.max(...all.map(({ picture }) => picture.omitted)),
    },
    places: Object.assign({}, ...all.map(({ places }) => places)),
    patch: { settings: {}, remove: [], moves: [], put: [], files: {} },
    variables: {},
  };
}

/** A node that changes in several environments is one change, whose fields say where they differ. */
function mergeChanges(plans: readonly Found<Plan>[]): Change[] {
  const all = plans.flatMap(({ environment, result }) =>
    result.changes.map((change) => ({ environment, result: change })),
  );
  const groups = groupBy(all, ({ result: { address, action, from, detail, terse } }) =>
    stringifyJson([address, action, from, detail, terse]),
  );
  const changes = Array.from(groups.values(), (alike) => ({
    ...(alike[0]?.result as Change),
    fields: mergeFields(alike, (change) => change.fields),
    effects: mergeFound(
      alike,
      (change) => change.effects,
      (effect) => stringifyJson(effect),
    ),
    routes: distinct(alike.flatMap(({ result }) => result.routes)).sort(),
    environments: alike.length < plans.length ? alike.flatMap(({ environment }) => environment ?? []) : undefined,
  }));
  const rank = ({ address }: Change): number => KINDS.indexOf(kindOf(address));
  return changes.sort((a, b) => rank(a) - rank(b) || Number(a.address > b.address) - Number(a.address < b.address));
}

/** The variants of one field stand together. */
function mergeFields<Holder>(found: readonly Found<Holder>[], fieldsOf: (holder: Holder) => Field[]): Field[] {
  const fields = mergeFound(found, fieldsOf, (field) => stringifyJson(field));
  return [...groupBy(fields, ({ path }) => path).values()].flat();
}
