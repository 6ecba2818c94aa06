// The events that one side of a pair delivers and the other does not.
import { obtain } from '../base/collections';
import { canonicalJson, stringifyJson } from '../base/json';
import type { Example, Obstacle, Shift } from '../graph/reach';
import type { RouteSpec } from '../graph/specs';
import { all, atomsOf, type Formula, not, type Opaque } from '../sdk/meaning/formula';
import { isOneOf } from '../sdk/meaning/value-tests';
import { AS_ARRIVED } from '../sdk/meaning/view';
import { exampleEventOf, traitsOf } from './examples';
import type { Side } from './pairs';
import { type Inquiry, isOwnOutput, obstaclesIn, opaquesIn, type Question, type Witness } from './question';
import { ARRIVES_ALIKE, counterpartsOf } from './rivals';
import type { Shape } from './shapes';
import { holdsFor, type Solution } from './solver/search';
import type { Chain } from './steps';
import { OutOfWork, type Work } from './work';

export interface Direction {
  /** The side that delivers the events. */
  ours: Side;
  theirs: Side;
  isSourceChanged: boolean;
  /** Also find out whether strangers' and unsigned events are among them. */
  isGain: boolean;
}

export interface FoundShift extends Shift {
  /** Those of `routes` that the other graph has too. */
  existingRoutes: string[];
  strangers: boolean;
  unsigned: boolean;
}

export const MOST_EXAMPLES = 5;
/** Examples are sought on this many routes of a pair, and on more only while there is none. */
const ROUTES_WITH_EXAMPLES = 5;
/** Past this many, a route whose own steps let more through is named without asking whether others cover that. */
const ROUTES_CHECKED_IN_FULL = 50;

const BY_STRANGER = AS_ARRIVED.test(['provenance', 'author_type'], isOneOf(['external']));

export class ShiftFinder {
  readonly #inquiry: Inquiry;
  readonly #work: Work;
  readonly #changedTransforms: ReadonlySet<string>;
  readonly #passesMore = new Map<Chain, Map<Chain, boolean>>();

  constructor(inquiry: Inquiry, work: Work, changedTransforms: ReadonlySet<string>) {
    this.#inquiry = inquiry;
    this.#work = work;
    this.#changedTransforms = changedTransforms;
  }

  /** Undefined proves that there are no such events. */
  async find(direction: Direction): Promise<FoundShift | undefined> {
    const { ours, theirs } = direction;
    const shift: FoundShift = {
      routes: [],
      existingRoutes: [],
      examples: [],
      more: false,
      obstacles: [],
      strangers: false,
      unsigned: false,
    };
    const theirRoutes = new Set(theirs.touched);
    const isSameContext = this.#isSameContext(direction);
    for (const route of ours.touched) {
      const elsewhere = ours.twinOf(route);
      const twin = elsewhere && theirRoutes.has(elsewhere) ? elsewhere : undefined;
      this.#work.beginQuestion();
      let differs: boolean;
      try {
        const differsInStepsAlone = twin && isSameContext && hasSameConditions(route, twin);
        if (differsInStepsAlone && !this.#stepsPassMore(direction, route, twin)) continue;
        if (twin && !differsInStepsAlone && !direction.isSourceChanged && this.#isCovered(direction, route, twin))
          continue;
        const isSettled = shift.examples.length > 0 && shift.routes.length >= ROUTES_CHECKED_IN_FULL;
        differs = (differsInStepsAlone && isSettled) || (await this.#examine(direction, route, twin, shift));
      } catch (error) {
        if (!(error instanceof OutOfWork)) throw error;
        note(shift, [{ code: 'work' }]);
        differs = true;
        shift.strangers = true;
        shift.unsigned = true;
      }
      if (differs) shift.routes.push(ours.nameOf(route));
      if (differs && elsewhere) shift.existingRoutes.push(ours.nameOf(route));
    }
    return shift.routes.length > 0 ? shift : undefined;
  }

  /** Whether the source and the actor's identities are as they were. */
  #isSameContext({ ours, theirs, isSourceChanged }: Direction): boolean {
    const identities = ({ set: { wiring, routes } }: Side): string | undefined =>
      routes[0] && wiring.variables.identify(wiring.identitiesOf(routes[0]));
    return !isSourceChanged && identities(ours) === identities(theirs);
  }

  #isCovered({ ours, theirs }: Direction, route: RouteSpec, twin: RouteSpec): boolean {
    return this.#inquiry.isImpossible(all([ours.set.wiring.delivers(route), not(theirs.set.wiring.delivers(twin))]));
  }

  /** Thousands of routes may share both lists of steps, so this is asked once for all events. */
  #stepsPassMore({ ours, theirs }: Direction, route: RouteSpec, twin: RouteSpec): boolean {
    const chain = ours.set.wiring.steps.chainOf(route);
    const other = theirs.set.wiring.steps.chainOf(twin);
    const known = obtain(this.#passesMore, chain, () => new Map());
    return obtain(known, other, () => {
      return !this.#inquiry.isImpossible(all([chain.on(AS_ARRIVED).passes, not(other.on(AS_ARRIVED).passes)]));
    });
  }

  /** Adds to the shift what this route brings, and says whether that may be anything. */
  async #examine(
    direction: Direction,
    route: RouteSpec,
    twin: RouteSpec | undefined,
    shift: FoundShift,
  ): Promise<boolean> {
    const { ours, theirs, isSourceChanged, isGain } = direction;
    const { wiring } = ours.set;
    const theirShapes = isSourceChanged ? await theirs.set.wiring.shapesOf(theirs.source) : undefined;
    const wantsExamples = shift.examples.length === 0 || shift.routes.length < ROUTES_WITH_EXAMPLES;
    const mayAssume = this.#assumptionsFor(direction, twin);
    const doubts: Solution[] = [];
    let differs = false;
    let isShown = false;
    for (const shape of await wiring.shapesOf(ours.source)) {
      const seeksExamples = wantsExamples && !shift.more && !(isShown && shape.arrival === 'local');
      const seeksUnsigned = isGain && !shift.unsigned && shape.arrival === 'unsigned';
      const seeksStrangers = isGain && !shift.strangers && mayComeFromStrangers(shape);
      if (differs && !seeksExamples && !seeksUnsigned && !seeksStrangers) continue;
      const counterparts = theirShapes ? counterpartsOf(shape, theirShapes) : [ARRIVES_ALIKE];
      const rivals = counterparts.map((counterpart) => ({
        ...counterpart,
        set: theirs.set,
        likely: twin ? [twin] : [],
      }));
      const question: Question = { shape, taker: { wiring, route }, rivals };
      const solution = this.#inquiry.possible(question);
      if (!solution) continue;
      differs = true;
      if (seeksUnsigned) shift.unsigned = true;
      if (seeksStrangers && this.#inquiry.possible({ ...question, condition: BY_STRANGER })) shift.strangers = true;
      if (!seeksExamples) continue;
      if (await this.#addExamples(direction, question, twin, mayAssume, shift)) isShown = true;
      else doubts.push(solution);
    }
    if (!isShown) for (const doubt of doubts) note(shift, obstaclesIn(doubt, mayAssume));
    return differs;
  }

  /** What is opaque and unchanged cancels out. */
  #assumptionsFor({ theirs }: Direction, twin: RouteSpec | undefined): (opaque: Opaque) => boolean {
    if (theirs.set.routes.length === 0) return () => true;
    if (!twin) return ({ obstacle }) => obstacle.code !== 'step' || !this.#changedTransforms.has(obstacle.transform);
    let unchanged: Set<string> | undefined;
    return ({ identity }) => {
      unchanged ??= new Set(opaquesIn(theirs.set.wiring.delivers(twin)).map((opaque) => opaque.identity));
      return unchanged.has(identity);
    };
  }

  /** Says whether it found any, new or not. */
  async #addExamples(
    { ours, theirs }: Direction,
    question: Question,
    twin: RouteSpec | undefined,
    mayAssume: (opaque: Opaque) => boolean,
    shift: FoundShift,
  ): Promise<boolean> {
    const route = question.taker?.route as RouteSpec;
    const shared = sharedAtoms(question, twin ? theirs.set.wiring.delivers(twin) : true);
    const others: Formula[] = [];
    while (others.length <= MOST_EXAMPLES) {
      const witness = await this.#inquiry.witness({ ...question, condition: all(others) }, mayAssume);
      if (!witness) break;
      const circumstances = circumstancesOf(witness, question, route);
      const { traits, alike } = traitsOf(witness.solution, question.shape, shared, circumstances.length > 0);
      others.push(not(alike));
      const example: Example = {
        event: witness.confirmed ? exampleEventOf(witness.solution, route.name) : undefined,
        route: ours.nameOf(route),
        traits: [...traits, ...circumstances],
        assumes: witness.assumes,
      };
      const key = canonicalJson(example.traits);
      if (shift.examples.some(({ traits: known }) => canonicalJson(known) === key)) continue;
      shift.more = shift.examples.length === MOST_EXAMPLES;
      if (shift.more) break;
      shift.examples.push(example);
    }
    return others.length > 0;
  }
}

function hasSameConditions(route: RouteSpec, twin: RouteSpec): boolean {
  const text = stringifyJson([route.when, route.wake?.until]);
  return text === stringifyJson([twin.when, twin.wake?.until]) && !text.includes('${');
}

function mayComeFromStrangers({ declared: { provenance } }: Shape): boolean {
  return !provenance || provenance.author_type?.values?.includes('external') === true;
}

/** The keys of the atoms that say nothing about how the two sides differ. */
function sharedAtoms({ shape, taker }: Question, twin: Formula): Set<string> {
  const keysIn = (formula: Formula): string[] =>
    atomsOf(formula).flatMap(({ key, opaque }) => (opaque ? keysIn(opaque.standIn) : key));
  const theirs = new Set(keysIn(twin));
  const ours = taker ? keysIn(taker.wiring.delivers(taker.route)) : [];
  return new Set([...keysIn(shape.rule), ...ours.filter((key) => theirs.has(key))]);
}

/** How the event comes, where that is why one side does not get it. */
function circumstancesOf({ solution }: Witness, { shape, rivals }: Question, route: RouteSpec): Example['traits'] {
  const isTurnedAway = rivals.every(({ arrives }) => holdsFor(solution, arrives) === false);
  const isUnsigned = shape.arrival === 'unsigned' || shape.arrival === 'local';
  return [
    ...(isTurnedAway && isUnsigned ? [{ field: 'unsigned', value: true }] : []),
    ...(isOwnOutput(solution) ? [{ field: 'caused_by', value: route.name }] : []),
  ];
}

function note(shift: Shift, obstacles: readonly Obstacle[]): void {
  for (const obstacle of obstacles) {
    if (!shift.obstacles.some((known) => canonicalJson(known) === canonicalJson(obstacle)))
      shift.obstacles.push(obstacle);
  }
}
