// Turns a witness into what a reviewer reads: an event, and the few fields of it that matter.
import { groupBy } from '../base/collections';
import { joinPath, type Path, readPath } from '../base/dot-path';
import { KIND } from '../engine/conditions';
import type { ExampleEvent, Trait } from '../graph/reach';
import { all, atomsOf, type Formula, type Literal } from '../sdk/meaning/formula';
import { IS_LIST, IS_MAP, type ValueTest } from '../sdk/meaning/value-tests';
import { AS_ARRIVED } from '../sdk/meaning/view';
import { isOwnOutput } from './question';
import type { Shape } from './shapes';
import { fieldsAt, typeOf } from './solver/fields';
import type { Solution } from './solver/search';

/** The facts of a solution about one field of the event. */
interface FieldFacts {
  path: Path;
  value: unknown;
  facts: (Literal & { test: ValueTest })[];
}

export function exampleEventOf(solution: Solution, route: string | undefined): ExampleEvent {
  const { source, type, provenance, payload } = solution.event;
  return { source, type, provenance, payload, ...(isOwnOutput(solution) && { caused_by: route }) };
}

/**
 * The kind, and the fields that some atom tests which is not `shared` by both sides. `alike` holds for the events that
 * would be described in the same words. `isExplained` says that how the event comes is reason enough.
 */
export function traitsOf(
  solution: Solution,
  shape: Shape,
  shared: ReadonlySet<string>,
  isExplained: boolean,
): { traits: Trait[]; alike: Formula } {
  const part = `provenance.${shape.declared.kindPart?.field}`;
  const fields = fieldsIn(solution).filter(({ path }) => joinPath(path) !== part);
  const isKind = ({ path }: FieldFacts): boolean => joinPath(path) === joinPath(KIND);
  const differing = fields.filter(({ facts }) => facts.some(({ atom }) => !shared.has(atom.key)));
  // Both sides may have the same tests, joined in another way.
  const ofSource = new Set(atomsOf(shape.rule).map(({ key }) => key));
  const tested = fields.filter(({ facts }) => facts.some(({ atom }) => !ofSource.has(atom.key)));
  const telling = differing.length > 0 || isExplained ? differing : tested;
  const kind = fields.filter(
    (field) => isKind(field) && (telling.includes(field) || field.facts.some(({ holds }) => holds)),
  );
  const chosen = [...kind, ...telling.filter((field) => !isKind(field))];
  const described = chosen.map((field) => describe(field, shape));
  return { traits: described.map(({ trait }) => trait), alike: all(described.map(({ alike }) => alike)) };
}

function fieldsIn({ event, facts }: Solution): FieldFacts[] {
  const onEvent = [...facts.values()].flatMap((fact) => {
    const { field, opaque } = fact.atom;
    return field && !opaque && !field.test.isIncidental ? { ...fact, ...field } : [];
  });
  return [...groupBy(onEvent, ({ path }) => JSON.stringify(path)).values()].flatMap((group) => {
    const path = group[0]?.path ?? [];
    const value = readPath(event, path);
    // That a step can write into a map goes without saying.
    const isAboutWriting = group.every(({ test }) => test === IS_LIST || test === IS_MAP);
    return isAboutWriting && ['map', 'absent'].includes(typeOf(value)) ? [] : { path, value, facts: group };
  });
}

function describe({ path, value, facts }: FieldFacts, shape: Shape): { trait: Trait; alike: Formula } {
  const field = joinPath(path);
  const isClosed = fieldsAt(shape.events, path).every(({ values }) => values);
  const isNamed = value !== undefined && (isClosed || facts.some(({ holds, test }) => holds && test.values));
  if (isNamed) {
    const text = String(value);
    const holds = (other: unknown): boolean => typeOf(other) !== 'list' && String(other) === text;
    return { trait: { field, value }, alike: AS_ARRIVED.test(path, { key: `like ${text}`, values: [text], holds }) };
  }
  const isOnlyExcluded = !isClosed && facts.every(({ holds, test }) => !holds && test.values);
  const except = [...new Set(facts.flatMap(({ test }) => test.values ?? []))];
  return { trait: isOnlyExcluded ? { field, except } : { field, value }, alike: all(facts) };
}
