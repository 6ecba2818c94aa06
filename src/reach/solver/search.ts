// Finds an event for which a formula holds, or proves that there is none, by trying each atom as true and as false.
import { obtain } from '../../base/collections';
import { joinPath, readPath } from '../../base/dot-path';
import type { OrgEvent } from '../../graph/event';
import { all, type Formula, type Literal, mapLiterals, not } from '../../sdk/meaning/formula';
import { ANYTHING, type Field } from '../../sdk/meaning/shape';
import type { Work } from '../work';
import { Demands, findValue } from './values';

/** By the atom's key. */
type Facts = ReadonlyMap<string, Literal>;

export interface Solution {
  event: OrgEvent;
  /** What makes the formula hold. */
  facts: Facts;
  /** The event misses the facts about this field, and it is not known whether any event has them all. */
  undecided?: string;
}

/** Gives a further formula that a solution must satisfy, if it may not. The search then goes on from that solution. */
export type Objection = (solution: Solution) => Formula | undefined;

/** `events` says what the event may be like. */
export function search(goal: Formula, events: Field, work: Work, objection?: Objection): Solution | undefined {
  const branches: { formula: Formula; facts: Facts }[] = [{ formula: goal, facts: new Map() }];
  let doubtful: Solution | undefined;
  for (let branch = branches.pop(); branch; branch = branches.pop()) {
    const facts = new Map(branch.facts);
    work.spend(1 + facts.size);
    const formula = withForcedFacts(branch.formula, facts, work);
    const solution = formula === false ? undefined : solutionFor(facts, events, work);
    if (!solution) continue;
    if (formula !== true) {
      const choice = firstLiteral(formula);
      branches.push({ formula: all([not(choice), formula]), facts }, { formula: all([choice, formula]), facts });
      continue;
    }
    const further = objection?.(solution);
    if (further !== undefined) branches.push({ formula: given(facts, further, work), facts });
    else if (solution.undecided === undefined) return solution;
    else doubtful ??= solution;
  }
  return doubtful;
}

/** Whether the solution's facts alone make the formula hold. */
export function follows({ facts }: Solution, formula: Formula, work: Work): boolean {
  return given(facts, formula, work) === true;
}

/** Whether the formula holds for the solution's event. Undefined if that depends on something opaque. */
export function holdsFor({ event, facts }: Solution, formula: Formula): boolean | undefined {
  const rest = mapLiterals(formula, (literal) => {
    const { key, field, opaque } = literal.atom;
    const fact = facts.get(key);
    if (fact) return fact.holds === literal.holds;
    return field && !opaque ? field.test.holds(readPath(event, field.path)) === literal.holds : literal;
  });
  return typeof rest === 'boolean' ? rest : undefined;
}

/** Adds to the facts what the formula leaves no choice about, and gives the rest of it. */
function withForcedFacts(start: Formula, facts: Map<string, Literal>, work: Work): Formula {
  let formula = start;
  while (typeof formula !== 'boolean') {
    const parts = 'atom' in formula ? [formula] : formula.all ? formula.parts : [];
    const known = facts.size;
    for (const part of parts) if (typeof part !== 'boolean' && 'atom' in part) facts.set(part.atom.key, part);
    if (facts.size === known) break;
    formula = given(facts, formula, work);
  }
  return formula;
}

function given(facts: Facts, formula: Formula, work: Work): Formula {
  return mapLiterals(formula, (literal) => {
    work.spend(0.1);
    const fact = facts.get(literal.atom.key);
    return fact ? fact.holds === literal.holds : literal;
  });
}

function firstLiteral(formula: Formula): Formula {
  return typeof formula === 'boolean' || 'atom' in formula ? formula : firstLiteral(formula.parts[0] as Formula);
}

function solutionFor(facts: Facts, events: Field, work: Work): Solution | undefined {
  const onEvent = new Demands();
  const onOutputs = new Map<string, Demands>();
  for (const { atom, holds } of facts.values()) {
    if (!atom.field) continue;
    const { of, path, test } = atom.field;
    (of ? obtain(onOutputs, of, () => new Demands()) : onEvent).add(path, { test, holds });
  }
  for (const demands of onOutputs.values()) if (!findValue(demands, ANYTHING, work)) return undefined;
  const found = findValue(onEvent, events, work);
  return found && { event: found.value as OrgEvent, facts, undecided: found.undecided && joinPath(found.undecided) };
}
