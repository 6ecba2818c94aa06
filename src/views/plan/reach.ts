// The wording of who wakes differently. The instances of a module that change alike are one entry.

import { distinct, groupBy } from '../../base/collections';
import type { InEnvironments } from '../../base/environments';
import { stringifyJson } from '../../base/json';
import { shorten } from '../../base/text';
import { type Example, obstacleText, type ReachChange, type Shift, type Trait } from '../../graph/reach';
import { masked } from '../../plan/fields';
import { groupInstances, nameInModule } from '../../plan/instances';
import type { Plan } from '../../plan/plan';
import { onlyIn } from '../layout/environments';
import { countedInstances } from './instances';
import { inert, isEmpty, listed, type PlanLine } from './lines';

export const REACH_TITLE = 'Who wakes differently';
const SAME_REACH = 'Nobody wakes differently: the same events reach each actor.';

const KIND = 'provenance.platform_event';
const MAX_NAMED = 3;
const MAX_VALUE = 80;

export interface ReachEntry {
  /** As in `engineer ← github`. */
  pair: string;
  /** As in `wider, through route.triage`. */
  verdict: string;
  lines: PlanLine[];
}

interface WordedChange {
  change: ReachChange & InEnvironments;
  lines: PlanLine[];
}

/** The proof that a refactor is safe, if the plan is one. */
export function sameReach(plan: Plan): string[] {
  if (plan.reach?.length !== 0 || isEmpty(plan)) return [];
  const steps = (plan.rememberingSteps ?? []).map((name) => inert(`transform.${name}`));
  if (steps.length === 0) return [SAME_REACH];
  const named = listed(steps, MAX_NAMED);
  return [
    `The same events can reach each actor, but more or fewer may be stopped as repeats or as too many, by ${named}.`,
  ];
}

export function reachEntries(plan: Plan): ReachEntry[] {
  const { modules } = plan;
  const worded = wordedChanges(plan);
  const withoutInstance = (name: string): string => nameInModule(name, modules);
  const patternsOf = (addresses: readonly string[]) => groupInstances(addresses, modules, (address) => address);
  const groups = groupBy(worded, ({ change: { actor, source, verdict, environments }, lines }) =>
    [withoutInstance(actor), withoutInstance(source), verdict, environments, ...lines.map(({ text }) => text)].join(
      '\n',
    ),
  );
  return Array.from(groups.values(), (group) => {
    const changes = group.map(({ change }) => change);
    const routes = distinct(changes.flatMap(routesOf)).map((name) => `route.${name}`);
    const through = patternsOf(routes).map(({ pattern, items }) =>
      items.length > 1 ? `${pattern} (${countedInstances(pattern, items.length)})` : pattern,
    );
    const named = (kind: 'actor' | 'source'): string =>
      patternsOf(distinct(changes.map((change) => `${kind}.${change[kind]}`)))
        .map(({ pattern }) => pattern.slice(`${kind}.`.length))
        .join(', ');
    return {
      pair: `${inert(named('actor'))} ← ${inert(named('source'))}`,
      verdict: inert(`${changes[0]?.verdict}, through ${listed(through, MAX_NAMED)}${onlyIn(changes[0] ?? {})}`),
      lines: group[0]?.lines ?? [],
    };
  });
}

/** Environments whose examples differ only in fields that are not shown have one change between them. */
function wordedChanges({ reach = [], environments = [] }: Plan): WordedChange[] {
  const worded = reach.map((change) => ({
    change,
    lines: [...shiftLines(change.gain, '+'), ...shiftLines(change.loss, '-')],
  }));
  if (environments.length < 2) return worded;
  const groups = groupBy(worded, ({ change, lines }) =>
    stringifyJson([change.actor, change.source, change.verdict, routesOf(change), lines]),
  );
  return [...groups.values()].flatMap((group) => {
    const names = environments
      .map(({ name }) => name)
      .filter((name) => group.some(({ change }) => change.environments?.includes(name) ?? true));
    const some = names.length < environments.length ? names : undefined;
    return group.slice(0, 1).map(({ change, lines }) => ({ change: { ...change, environments: some }, lines }));
  });
}

/** An entry as the lines of a diff. */
export function reachLines({ pair, verdict, lines }: ReachEntry): PlanLine[] {
  return [{ mark: '~', depth: 0, text: `${pair}   ${verdict}` }, ...lines];
}

export function reachJson({ reach }: Plan): object[] | undefined {
  const eventsOf = (shift: Shift | undefined): unknown[] =>
    shift?.examples.flatMap(({ event }) => (event ? masked(event) : [])) ?? [];
  return reach?.map((change) => {
    const { actor, source, verdict, gain, loss } = change;
    const assumes = distinct([...(gain?.examples ?? []), ...(loss?.examples ?? [])].flatMap((each) => each.assumes));
    const obstacles = [...(gain?.obstacles ?? []), ...(loss?.obstacles ?? [])];
    return {
      actor,
      source,
      verdict,
      environments: change.environments,
      routes: routesOf(change),
      gained: eventsOf(gain),
      lost: eventsOf(loss),
      assumes: assumes.length > 0 ? assumes : undefined,
      obstacles: obstacles.length > 0 ? distinctValues(obstacles) : undefined,
    };
  });
}

function distinctValues<T>(values: readonly T[]): T[] {
  return [...new Map(values.map((value) => [stringifyJson(value), value])).values()];
}

function routesOf({ gain, loss }: ReachChange): string[] {
  return distinct([...(gain?.routes ?? []), ...(loss?.routes ?? [])]);
}

function shiftLines(shift: Shift | undefined, mark: '+' | '-'): PlanLine[] {
  if (!shift) return [];
  const { examples, more, obstacles } = shift;
  const label = mark === '+' ? 'now also ' : 'no longer';
  const texts = examples.map((example) => `${label} ${exampleText(example)}`);
  if (more) texts.push(`${label} … and others`);
  if (obstacles.length > 0) {
    texts.push(`may ${mark === '+' ? 'gain' : 'lose'} events: ${listed(obstacles.map(obstacleText), MAX_NAMED)}`);
  }
  return texts.map((text) => ({ mark, depth: 1, text: inert(text) }));
}

function exampleText({ traits, assumes }: Example): string {
  const kind = traits.find(({ field, value }) => field === KIND && typeof value === 'string');
  const unsigned = traits.find(({ field }) => field === 'unsigned');
  const name = kind && shorten(String(kind.value), MAX_VALUE);
  const subject = unsigned ? `unsigned ${name ?? 'events'}` : name;
  const others = traits.filter((trait) => trait !== kind && trait !== unsigned);
  const conditions = others.map((trait) => traitText(trait, subject !== undefined)).join(' and ');
  const parts = subject ? [subject, conditions && `when ${conditions}`] : [conditions || 'any event'];
  if (assumes.length > 0) parts.push(`if it gets past ${assumes.map((name) => `transform.${name}`).join(' and ')}`);
  return parts.filter(Boolean).join(', ');
}

/** After "when" a trait is a clause, and by itself it is a phrase. */
function traitText({ field, value, except }: Trait, isClause: boolean): string {
  const is = isClause ? ' is' : '';
  if (field === 'caused_by') return isClause ? "it is the route's own output" : "the route's own output";
  if (except) return `${field}${is} other than ${listed(except.map(valueText), MAX_NAMED)}`;
  return `${field}${is} ${value === undefined ? 'absent' : valueText(value)}`;
}

function valueText(value: unknown): string {
  return shorten(stringifyJson(masked(value)), MAX_VALUE);
}
