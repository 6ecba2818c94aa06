// Builds a value that meets demands on it and on the fields inside it, or proves that there is none.
// Candidates are judged by the daemon's own tests, so all that has to be right here is that none is left out.
import { obtain } from '../../base/collections';
import { type Path, readPath } from '../../base/dot-path';
import { type JsonObject, parseJson } from '../../base/json';
import { ANY_BODY, type Field } from '../../sdk/meaning/shape';
import type { Work } from '../work';
import { allows, isPosition, memberOfMap, sampleMapOf, sampleOf } from './fields';
import {
  ANY_NUMBER,
  type Demand,
  guessedTexts,
  matchingTexts,
  numbersAround,
  spellingsOf,
  UNDECIDED,
  WHOLE_NUMBER,
} from './scalars';

/** The demands on one field, and on those inside it. */
export class Demands {
  readonly own: Demand[] = [];
  readonly members = new Map<string, Demands>();

  add(path: Path, demand: Demand): void {
    let demands: Demands = this;
    for (const step of path) demands = obtain(demands.members, step, () => new Demands());
    demands.own.push(demand);
  }

  areMetBy(value: unknown): boolean {
    if (!this.own.every(({ test, holds }) => test.holds(value) === holds)) return false;
    for (const [step, member] of this.members) if (!member.areMetBy(readPath(value, [step]))) return false;
    return true;
  }
}

export interface Found {
  value: unknown;
  /** The value misses the demands on this field, and it is not known whether another meets them. */
  undecided?: Path;
}

/** A candidate, or the sign that some may have been missed. */
type Candidate = Found | typeof UNDECIDED;

const LONGEST_LIST = 1000;

export function findValue(demands: Demands, field: Field, work: Work): Found | undefined {
  let doubtful: Found | undefined;
  for (const candidate of candidatesFor(demands, field, work)) {
    work.spend(1 + demands.own.length / 10);
    if (candidate === UNDECIDED) doubtful ??= { value: sampleOf(field), undecided: [] };
    else if (candidate.undecided) doubtful ??= candidate;
    else if (allows(field, candidate.value) && demands.areMetBy(candidate.value)) return candidate;
  }
  return doubtful;
}

function* candidatesFor(demands: Demands, field: Field, work: Work): Generator<Candidate> {
  const named = demands.own.find(({ test, holds }) => holds && test.values)?.test.values;
  if (named) {
    for (const each of named) for (const value of spellingsOf(each)) yield { value };
    return;
  }
  if (field.types[0] === 'absent') yield { value: undefined };
  const steps = [...demands.members.keys()];
  const isListFirst = steps.length > 0 && steps.every((step) => step === 'length' || isPosition(step));
  const isMapFirst = steps.length > 0 || field.types[0] === 'map';
  if (isListFirst) yield* lists(demands, field, work);
  if (isMapFirst) yield* maps(demands, field, work);
  // A scalar has nothing inside it.
  if ([...demands.members.values()].every((member) => member.areMetBy(undefined))) {
    for (const value of scalars(demands.own, field, work)) yield value === UNDECIDED ? value : { value };
  }
  if (!isListFirst) yield* lists(demands, field, work);
  if (!isMapFirst) yield* maps(demands, field, work);
}

function* scalars(own: readonly Demand[], field: Field, work: Work): Generator<unknown> {
  const { types, values, format } = field;
  if (values) return yield* [...values, undefined, null];
  const demands = format ? [...own, { test: format, holds: true }] : own;
  const takesText = types.includes('text') && own.every(({ test, holds }) => !holds || test.pattern);
  // A format alone says nothing about which texts are likely to fit.
  if (takesText) yield* guessedTexts(own);
  if (takesText && format) yield* guessedTexts(demands);
  yield* [undefined, true, false, null];
  const takesNumbers = types.includes('number') || types.includes('integer');
  if (takesNumbers) yield* numbersAround(own);

  if (takesText && demands.some(({ test }) => test.pattern)) yield* matchingTexts(demands, work);
  const patterns = patternsOnAnyType(own);
  if (takesNumbers && patterns.length > 0 && mayFit(own, numbersAround(own))) {
    for (const text of matchingTexts(patterns, work, types.includes('number') ? ANY_NUMBER : WHOLE_NUMBER)) {
      yield text === UNDECIDED ? text : parseJson(text);
    }
  }
}

function patternsOnAnyType(own: readonly Demand[]): Demand[] {
  return own.filter(({ test }) => test.pattern?.anyType);
}

/** Whether one of the values meets the demands that do not read its text. */
function mayFit(own: readonly Demand[], values: readonly unknown[]): boolean {
  return values.some((value) => own.every(({ test, holds }) => test.pattern?.anyType || test.holds(value) === holds));
}

function* maps(demands: Demands, field: Field, work: Work): Generator<Candidate> {
  if (!field.types.includes('map') || !mayFit(demands.own, [{}])) return;
  let value: JsonObject = sampleMapOf(field);
  let undecided: Path | undefined;
  for (const [step, member] of demands.members) {
    const found = findValue(member, memberOfMap(field, step), work);
    if (!found) return;
    if (found.undecided) undecided ??= [step, ...found.undecided];
    value = { ...value, [step]: found.value };
    if (found.value === undefined) delete value[step];
  }
  yield { value, undecided };
  const patterns = patternsOnAnyType(demands.own);
  if (patterns.length === 0) return;
  for (const text of guessedTexts(patterns)) yield { value: withText(value, field, text), undecided };
  const [text] = matchingTexts(patterns, work, '^\\{[^]*\\}$');
  if (text !== undefined) yield UNDECIDED;
}

/** A pattern on a map reads its JSON, so it may be found in any of its texts. */
function withText(map: JsonObject, field: Field, text: string): JsonObject {
  const key = Object.keys(field.fields ?? {}).find((each) => allows(memberOfMap(field, each), text)) ?? 'text';
  return allows(memberOfMap(field, key), text) ? { ...map, [key]: text } : map;
}

function* lists(demands: Demands, field: Field, work: Work): Generator<Candidate> {
  if (!field.types.includes('list') || !mayFit(demands.own, [[]])) return;
  const item = field.item ?? ANY_BODY;
  const lengthDemands = demands.members.get('length') ?? new Demands();
  const items = new Map<number, Found>();
  let shortest = 0;
  let longest = Number.POSITIVE_INFINITY;
  for (const [step, member] of demands.members) {
    if (step === 'length') continue;
    const found = isPosition(step) ? findValue(member, item, work) : undefined;
    const mayLack = member.areMetBy(undefined);
    if (!found && !mayLack) return;
    if (found) items.set(Number(step), found);
    if (!mayLack) shortest = Math.max(shortest, Number(step) + 1);
    if (!found && isPosition(step)) longest = Math.min(longest, Number(step));
  }

  const lengths = [shortest, shortest + 1, ...numbersAround(lengthDemands.own)].filter(
    (length) => Number.isInteger(length) && length >= shortest && length <= longest && lengthDemands.areMetBy(length),
  );
  const length = Math.min(...lengths);
  if (length > LONGEST_LIST) {
    if (lengths.length > 0 || lengthDemands.own.some(({ test }) => test.pattern)) yield UNDECIDED;
    return;
  }
  const value = Array.from({ length }, (_, position) => (items.get(position) ?? { value: sampleOf(item) }).value);
  const isUndecided = [...items].some(([position, { undecided }]) => undecided && position < length);
  yield { value, undecided: isUndecided ? [] : undefined };

  const patterns = patternsOnAnyType(demands.own);
  if (patterns.length === 0) return;
  const withItem = (text: string): Found => ({
    value: [
      ...value,
      allows(item, text) ? text : item.types[0] === 'map' ? withText(sampleMapOf(item), item, text) : 1,
    ],
  });
  for (const text of guessedTexts(patterns)) yield withItem(text);
  // A list of one text reads as that text. So if no text fits, no list does.
  const [text] = matchingTexts(patterns, work);
  if (typeof text === 'string') yield withItem(text);
  if (text !== undefined) yield UNDECIDED;
}
