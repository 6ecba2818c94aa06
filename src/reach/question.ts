// The one question that reach asks: can an event come that one route delivers, and none of some others?
import { type Path, readPath, withPath } from '../base/dot-path';
import { isObject } from '../base/json';
import { KIND } from '../engine/conditions';
import type { OrgEvent } from '../graph/event';
import type { Obstacle } from '../graph/reach';
import type { RouteSpec } from '../graph/specs';
import {
  all,
  atomsOf,
  choose,
  type Formula,
  type Literal,
  mapLiterals,
  not,
  type Opaque,
} from '../sdk/meaning/formula';
import { ANY_MAP } from '../sdk/meaning/shape';
import { isLike, isOneOf } from '../sdk/meaning/value-tests';
import { AS_ARRIVED, type View } from '../sdk/meaning/view';
import type { RouteSet } from './route-set';
import { IS_OWN_OUTPUT, type Shape } from './shapes';
import { follows, holdsFor, type Solution, search } from './solver/search';
import type { Trial } from './trial';
import type { Wiring } from './wiring';
import type { Work } from './work';

/** Routes that must not deliver the event. */
export interface Rivals {
  set: RouteSet;
  /** Those to consider from the start. */
  likely: readonly RouteSpec[];
  /** When the event comes to them at all. */
  arrives: Formula;
  /** How they see it, given the fields that their graph sets otherwise. */
  view: View;
  otherwise: [Path, unknown][];
}

export interface Question {
  shape: Shape;
  /** The route that must deliver the event. */
  taker?: { wiring: Wiring; route: RouteSpec };
  rivals: Rivals[];
  /** What else must hold. */
  condition?: Formula;
}

/** An answer that needs nothing opaque but what was assumed. */
export interface Witness {
  solution: Solution;
  /** False if the steps in `assumes` let none of the events through that were tried. */
  confirmed: boolean;
  assumes: string[];
}

/** Says what an opaque literal is taken to be. */
type Reading = (literal: Literal, opaque: Opaque) => Formula;

const MOST_GUESSES = 64;
const MOST_EXPLAINED_RIVALS = 32;

export class Inquiry {
  readonly #work: Work;
  readonly #trial: Trial;

  constructor(work: Work, trial: Trial) {
    this.#work = work;
    this.#trial = trial;
  }

  /** True if no event at all satisfies the formula, which spares asking about each of a source's shapes. */
  isImpossible(formula: Formula): boolean {
    return search(formula, ANY_MAP, this.#work) === undefined;
  }

  /** Undefined proves that there is no such event, whatever the opaque parts do. */
  possible(question: Question): Solution | undefined {
    return this.#search(question, (formula) => formula);
  }

  /**
   * Finds such an event and runs it through the engine. Of the taker's opaque parts, those that `mayAssume` allows are
   * taken to have their stand-ins. The event does not depend on any other, unless that could be run on it.
   */
  async witness(asked: Question, mayAssume: (opaque: Opaque) => boolean): Promise<Witness | undefined> {
    const question = this.#withOverlappingRivals(asked);
    const { taker } = question;
    const opaques = opaquesIn(taker ? taker.wiring.delivers(taker.route) : true).filter(mayAssume);
    const assumed = new Set(opaques.map(({ identity }) => identity));
    const transforms = (list: Opaque[]): string[] => [
      ...new Set(list.flatMap(({ obstacle }) => (obstacle.code === 'step' ? obstacle.transform : []))),
    ];
    let isExact = true;
    const cautious = reader((literal, opaque) => {
      isExact = false;
      return assumed.has(opaque.identity) && standInOf(literal, opaque);
    });
    // Whether a step that can be run passes the event is left to the engine.
    const hopeful = reader((literal, opaque) => {
      if (opaque.runs) return literal.atom.field ? standInOf(literal, opaque) : true;
      return assumed.has(opaque.identity) && standInOf(literal, opaque);
    });
    const assumes = transforms(opaques.filter(({ runs }) => !runs));

    const first = this.#search(question, cautious);
    const isDecided = first !== undefined && first.undecided === undefined;
    if (isDecided && (await this.#confirms(question, first))) return { solution: first, confirmed: true, assumes };
    if (isExact) return undefined;
    const passing = first && (await this.#byGuessing(question, first, cautious));
    // A guess that only gets the event past an unchanged step is no part of what differs.
    if (passing) return { solution: without(passing.solution, passing.guess), confirmed: true, assumes };
    const hope = this.#search(question, hopeful);
    const settling = hope && (await this.#byGuessing(question, hope, hopeful));
    if (settling) return { solution: settling.solution, confirmed: true, assumes };
    const running = transforms(opaques.filter(({ runs }) => runs));
    return isDecided && running.length > 0
      ? { solution: first, confirmed: false, assumes: [...running, ...assumes] }
      : undefined;
  }

  #search(
    { shape, taker, rivals, condition = true }: Question,
    read: (formula: Formula) => Formula,
  ): Solution | undefined {
    const refuses = ({ set, arrives, view }: Rivals, route: RouteSpec): Formula =>
      read(not(all([arrives, set.wiring.delivers(route, view)])));
    const goal = all([
      shape.rule,
      read(condition),
      taker ? read(taker.wiring.delivers(taker.route)) : true,
      ...rivals.flatMap((group) => group.likely.map((route) => refuses(group, route))),
    ]);
    // Of thousands of rivals few have anything to do with the taker, so each joins only once an event meets it.
    const objection = (solution: Solution): Formula | undefined => {
      if (holdsFor(solution, kindRule(shape, solution.event)) !== true) return kindRule(shape, solution.event);
      for (const group of rivals) {
        for (const route of group.set.candidatesFor(seenBy(group, solution.event))) {
          this.#work.spend();
          const refusal = refuses(group, route);
          if (!follows(solution, refusal, this.#work)) return refusal;
        }
      }
      return undefined;
    };
    return search(goal, shape.events, this.#work, objection);
  }

  /** With these, a solution's facts say why each refuses the event, and so the example says what matters. */
  #withOverlappingRivals(question: Question): Question {
    const rivals = question.rivals.map((group) => {
      const { set, view, likely } = group;
      const overlaps = (route: RouteSpec): boolean =>
        likely.includes(route) ||
        this.possible({ ...question, rivals: [], condition: set.wiring.delivers(route, view) }) !== undefined;
      return set.routes.length > MOST_EXPLAINED_RIVALS ? group : { ...group, likely: set.routes.filter(overlaps) };
    });
    return { ...question, rivals };
  }

  async #byGuessing(
    question: Question,
    near: Solution,
    read: (formula: Formula) => Formula,
  ): Promise<{ solution: Solution; guess: Formula } | undefined> {
    for (const guess of guessesFor(question, near)) {
      const solution = this.#search({ ...question, condition: all([question.condition ?? true, guess]) }, read);
      if (solution && solution.undecided === undefined && (await this.#confirms(question, solution)))
        return { solution, guess };
    }
    return undefined;
  }

  /** An event that also has its kind where the sender puts it is tried first, and then kept in the solution. */
  async #confirms(question: Question, solution: Solution): Promise<boolean> {
    const sent = asSent(question.shape, solution);
    if (sent && (await this.#runs(question, { ...solution, event: sent }))) {
      solution.event = sent;
      return true;
    }
    return this.#runs(question, solution);
  }

  async #runs({ taker, rivals }: Question, solution: Solution): Promise<boolean> {
    const { event } = solution;
    const isOwn = isOwnOutput(solution);
    if (taker && !(await this.#trial.delivers(taker.wiring, taker.route, event, isOwn))) return false;
    for (const group of rivals) {
      if (holdsFor(solution, group.arrives) === false) continue;
      const seen = seenBy(group, event);
      for (const route of group.set.candidatesFor(seen)) {
        if (await this.#trial.delivers(group.set.wiring, route, seen, isOwn)) return false;
      }
    }
    return true;
  }
}

export function isOwnOutput({ facts }: Solution): boolean {
  return facts.get(IS_OWN_OUTPUT.atom.key)?.holds === true;
}

export function opaquesIn(formula: Formula): Opaque[] {
  return atomsOf(formula).flatMap(({ opaque }) => opaque ?? []);
}

/** What keeps a solution from being a witness. Parts that `mayAssume` allows are named only if nothing else is. */
export function obstaclesIn({ facts, undecided }: Solution, mayAssume: (opaque: Opaque) => boolean): Obstacle[] {
  const opaques = [...facts.values()].flatMap(({ atom }) => atom.opaque ?? []);
  const changed = opaques.filter((opaque) => !mayAssume(opaque));
  if (changed.length === 0 && undecided !== undefined) return [{ code: 'field', field: undecided }];
  const named = (changed.length > 0 ? changed : opaques).map(({ obstacle }) => obstacle);
  return named.length > 0 ? named : [{ code: 'work' }];
}

function reader(reading: Reading): (formula: Formula) => Formula {
  const read = (formula: Formula): Formula =>
    mapLiterals(formula, (literal) => (literal.atom.opaque ? read(reading(literal, literal.atom.opaque)) : literal));
  return read;
}

function standInOf({ holds }: Literal, { standIn }: Opaque): Formula {
  return holds ? standIn : not(standIn);
}

function without(solution: Solution, formula: Formula): Solution {
  const facts = new Map(solution.facts);
  for (const { key } of atomsOf(formula)) facts.delete(key);
  return { ...solution, facts };
}

function seenBy({ otherwise }: Rivals, event: OrgEvent): OrgEvent {
  return otherwise.reduce((seen, [path, value]) => withPath(seen, path, value), event);
}

/** The guesses of the taker and of the rivals that an event like this one meets. The first is to change nothing. */
function guessesFor({ taker, rivals }: Question, { event }: Solution): Formula[] {
  const of = (wiring: Wiring, route: RouteSpec): Formula[] => wiring.steps.chainOf(route).on(AS_ARRIVED).guesses;
  const takers = taker ? of(taker.wiring, taker.route) : [];
  const others = rivals.flatMap(({ set }) => set.candidatesFor(event).flatMap((route) => of(set.wiring, route)));
  return [true, ...takers, ...others].slice(0, MOST_GUESSES);
}

/** For a field that repeats a part of the kind: the two agree on the value that each has in this event. */
function kindRule({ declared: { kindPart } }: Shape, event: OrgEvent): Formula {
  if (!kindPart) return true;
  const path = ['provenance', kindPart.field];
  const values = new Set([kindPart.of(String(readPath(event, KIND))), readPath(event, path) ?? []].flat());
  const agreeOn = (value: unknown): Formula => {
    const test = isLike(kindPart.kinds(String(value)));
    const hasKind = AS_ARRIVED.test(KIND, { ...test, key: `by its part, ${test.key}`, isIncidental: true });
    return choose(AS_ARRIVED.test(path, isOneOf([value])), hasKind, not(hasKind));
  };
  return all([...values].map(agreeOn));
}

function asSent({ declared: { kindField } }: Shape, { event, facts }: Solution): OrgEvent | undefined {
  if (!kindField || !isObject(event.payload) || readPath(event, kindField.slice(0, 2)) !== undefined) return undefined;
  const sent = withPath(event, kindField, readPath(event, KIND));
  const keepsFacts = [...facts.values()].every(
    ({ atom: { field }, holds }) => !field || field.test.holds(readPath(sent, field.path)) === holds,
  );
  return keepsFacts ? sent : undefined;
}
