// Finds changes after which a route may take events that it used to turn away.
import { groupBy } from '../../base/collections';
import { type JsonObject, stringifyJson } from '../../base/json';
import { DEFAULTS } from '../../graph/defaults';
import { findNode } from '../../graph/graph';
import type { RiskNote as Risk } from '../../graph/risk';
import type { RouteSpec, StepSpec, TransformSpec } from '../../graph/specs';
import { referencesIn } from '../../graph/variables';
import type { GraphDiff, NodeDiff } from '../diff';
import { own, sameValue } from '../equal';
import { masked } from '../fields';
import { followMoves, type Rename, renamer } from '../moves';

type Conditions = Readonly<Record<string, unknown>> | undefined;

export function wideningRisks({ applied, desired, nodes, moves, revalued }: GraphDiff): Risk[] {
  const rename = renamer(moves);
  const origins = new Map(moves.map(({ from, to }) => [to, from]));
  const definitions = (ref: string): (TransformSpec | undefined)[] => [
    applied.nodes[origins.get(`transform.${ref}`) ?? `transform.${ref}`] as TransformSpec,
    findNode(desired, 'transform', ref) as TransformSpec,
  ];
  const risks: Risk[] = [];
  const replaced = replacedRoutes(nodes, rename);
  for (const { address, before = replaced.get(address), after } of nodes) {
    if (!before || !after) continue;
    let notes: string[] = [];
    if (before.kind === 'transform') notes = widenedTransform(before, after as TransformSpec);
    if (before.kind === 'route') {
      const [old, route] = [followMoves(before, rename), after as RouteSpec];
      notes = [...widenedWhen(old.when, route.when), ...widenedSteps(old.transforms, route.transforms, definitions)];
    }
    const conditions =
      after.kind === 'route' ? after.when : after.kind === 'transform' && after.plugin === 'filter' && after.config;
    const variable = referencesIn(conditions).find(({ name }) => revalued.has(name));
    if (variable) notes.push(`Its filter may be wider, since ${variable.name} has another value`);
    for (const message of notes) risks.push({ code: 'widened', address, message, identity: message });
  }
  return risks;
}

/** By an added route's address: the removed one between the same sources and actor, so that a new name hides nothing. */
function replacedRoutes(nodes: readonly NodeDiff[], rename: Rename): Map<string, RouteSpec> {
  const removed = nodes.flatMap(({ before, after }) => (before?.kind === 'route' && !after ? [before] : []));
  if (removed.length === 0) return new Map();
  const added = nodes.flatMap(({ before, after }) => (after?.kind === 'route' && !before ? [after] : []));
  const ends = ({ when, then }: RouteSpec): string => `${when.source} ${then.actor}`;
  const former = groupBy(removed, (route) => ends(followMoves(route, rename)));
  return new Map(
    added.flatMap((route) => {
      const [only, ...rivals] = former.get(ends(route)) ?? [];
      return only && rivals.length === 0 ? [[`route.${route.name}`, only]] : [];
    }),
  );
}

/** Whether all that `kind` matches is matched by a pattern with one star, as `issue.opened` is by `issue.*`. */
function covers(pattern: string, kind: string): boolean {
  const [, start, end = ''] = /^([\w.:-]*)\*([\w.:-]*)$/.exec(pattern) ?? [];
  return (
    start !== undefined && /^[\w.:*-]+$/.test(kind) && kind.startsWith(start) && kind.slice(start.length).endsWith(end)
  );
}

function widenedWhen(before: RouteSpec['when'], after: RouteSpec['when']): string[] {
  const lists = ({ source, events, kinds }: RouteSpec['when']): Conditions => ({ source, events, kinds });
  const kinds = after.kinds?.filter((kind) => !before.kinds?.some((pattern) => covers(pattern, kind)));
  return [
    ...loosened('when.', lists(before), lists({ ...after, kinds }), valuesOf),
    ...loosened('when.filter.', before.filter, after.filter, valuesOf),
    ...(after.include_own && !before.include_own ? ['It now takes its own output (when.include_own)'] : []),
  ];
}

function widenedSteps(
  before: StepSpec[] = [],
  after: StepSpec[] = [],
  definitions: (ref: string) => (TransformSpec | undefined)[],
): string[] {
  const unmatched = [...after];
  const isRenamed = (from: string, to: string): boolean => {
    const [[was, remains], [, is]] = [definitions(from), definitions(to)];
    return !remains && was !== undefined && sameValue({ ...was, name: to }, is);
  };
  return before.flatMap((old) => {
    const at = unmatched.findIndex(({ ref }) => ref === old.ref || isRenamed(old.ref, ref));
    const [step] = at === -1 ? [] : unmatched.splice(at, 1);
    if (!step) return [`transform.${old.ref} is removed from it`];
    if (sameValue({ ...old, ref: step.ref }, step)) return [];
    const [[was], [, is]] = [definitions(old.ref), definitions(step.ref)];
    // A git ref that does not compile may lack the definition.
    const notes = was && is ? widenedTransform(overridden(was, old), overridden(is, step)) : [];
    return notes.map((note) => `In its use of transform.${old.ref}: ${note}`);
  });
}

function overridden(definition: TransformSpec, { config, on_error }: StepSpec): TransformSpec {
  return { ...definition, config: { ...definition.config, ...config }, on_error: on_error ?? definition.on_error };
}

function widenedTransform(before: TransformSpec, after: TransformSpec): string[] {
  if (before.plugin !== after.plugin) return [`It is no longer ${before.plugin} but ${after.plugin}`];
  const passesErrors = ({ on_error = DEFAULTS.on_error }: TransformSpec): boolean => on_error === 'pass';
  const notes = before.plugin === 'filter' ? widenedFilter(before.config, after.config) : [];
  if (passesErrors(after) && !passesErrors(before)) notes.push('An event that it fails on now passes (on_error)');
  if (before.plugin === 'injection-scanner') notes.push(...weakenedScanner(before.config, after.config));
  return notes;
}

function weakenedScanner(before: JsonObject, after: JsonObject): string[] {
  const notes = ['fields', 'patterns'].flatMap((key) => {
    const lost = extra(valuesOf(after[key]), valuesOf(before[key]));
    return lost ? [`config.${key} no longer has ${lost}`] : [];
  });
  if (before.built_in && !after.built_in) notes.push('Its built-in rules are turned off');
  if (before.action !== 'flag' && after.action === 'flag') notes.push('A suspicious event now passes, with a flag');
  return notes;
}

function widenedFilter(before: JsonObject, after: JsonObject): string[] {
  const both = (key: string): [Conditions, Conditions] => [before[key] as Conditions, after[key] as Conditions];
  const notes = loosened('config.match.', ...both('match'), alternativesOf);
  const [anyBefore, anyAfter] = both('match_any');
  if (Object.keys(anyBefore ?? {}).length > 0) {
    if (Object.keys(anyAfter ?? {}).length === 0) notes.push('The filter config.match_any is removed');
    for (const [key, values] of gained(anyBefore, anyAfter))
      notes.push(`config.match_any.${key} is widened to take ${values}`);
  }
  const [excludedBefore, excludedAfter] = both('exclude');
  for (const [key, values] of gained(excludedAfter, excludedBefore)) {
    notes.push(`config.exclude.${key} no longer excludes ${values}`);
  }
  // Whether one program admits more than another cannot be told.
  if (before.jq !== undefined && !sameValue(before.jq, after.jq)) {
    notes.push(`The filter config.jq is ${after.jq === undefined ? 'removed' : 'changed, and may be wider'}`);
  }
  return notes;
}

/** Of conditions that must all hold: those that are gone, or that accept a value which they did not. */
function loosened(prefix: string, before: Conditions, after: Conditions, expand: typeof valuesOf): string[] {
  return Object.entries(before ?? {}).flatMap(([key, old]) => {
    if (old === undefined) return [];
    const now = own(after, key);
    if (now === undefined) return [`The filter ${prefix}${key} is removed`];
    const added = extra(expand(old), expand(now));
    return added ? [`${prefix}${key} is widened to take ${added}`] : [];
  });
}

/** Of conditions of which any may hold: the values that only `after` has, by key. */
function gained(before: Conditions, after: Conditions): [key: string, values: string][] {
  return Object.entries(after ?? {}).flatMap(([key, now]): [string, string][] => {
    const added = extra(alternativesOf(own(before, key)), alternativesOf(now));
    return added ? [[key, added]] : [];
  });
}

function extra(before: unknown[], after: unknown[]): string {
  const known = new Set(before.map((value) => stringifyJson(value)));
  return after.flatMap((value) => (known.has(stringifyJson(value)) ? [] : [stringifyJson(masked(value))])).join(', ');
}

function valuesOf(condition: unknown): unknown[] {
  return condition === undefined ? [] : [condition].flat();
}

/** The filter transform also reads a comma list as alternatives, unless it is a regular expression. */
function alternativesOf(condition: unknown): unknown[] {
  return valuesOf(condition).flatMap((value) =>
    typeof value === 'string' && !value.startsWith('/') && !value.includes('${')
      ? value.split(',').map((each) => each.trim())
      : [value],
  );
}
