// Proves the `never`, `only` and `always` policies of a graph, or finds an event that breaks one.
import { distinct, obtain } from '../base/collections';
import { joinPath } from '../base/dot-path';
import { isAboutKind, KIND } from '../engine/conditions';
import { SYSTEM_SOURCE } from '../graph/address';
import type { OrgEvent } from '../graph/event';
import { type Graph, nodesOf } from '../graph/graph';
import type { ExampleEvent, Obstacle } from '../graph/reach';
import type { RouteSpec } from '../graph/specs';
import { REACH_RULES, type ReachRule } from '../graph/specs';
import { all, any, type Formula, not } from '../sdk/meaning/formula';
import { isLike } from '../sdk/meaning/value-tests';
import { AS_ARRIVED } from '../sdk/meaning/view';
import { conditionsIn, meets, takesTools } from './conditions';
import { exampleEventOf } from './examples';
import { Inquiry, obstaclesIn, type Question } from './question';
import { ARRIVES_ALIKE } from './rivals';
import { RouteSet } from './route-set';
import { IS_TOOL_EVENT, type Shape } from './shapes';
import { Trial } from './trial';
import { type Unemitted, unemittedIn } from './unemitted';
import { type ReachDependencies, Wiring } from './wiring';
import { OutOfWork, Work } from './work';

export interface Violation {
  policy: string;
  rule: (typeof REACH_RULES)[number];
  source: string;
  /** For `always`, a route that the event comes near to taking, if there is one. */
  route?: RouteSpec;
  example?: ExampleEvent;
  /** Empty if the engine was seen to break the policy on the example. */
  obstacles: Obstacle[];
}

export interface PolicyFindings {
  violations: Violation[];
  /** The policies whose `when` no event of any source can meet. */
  idle: string[];
  /** The fields and values in the other policies that no source emits. */
  unemitted: { policy: string; what: Unemitted }[];
}

type Counterexample = Pick<Violation, 'example' | 'obstacles'>;

/** The project is refused at the first, and a person reads no more than this many of one policy. */
const MOST_VIOLATIONS = 20;

export async function checkPolicies(graph: Graph, dependencies: ReachDependencies): Promise<PolicyFindings> {
  const trial = new Trial(dependencies);
  const checker = new PolicyChecker(graph, dependencies, trial);
  const findings: PolicyFindings = { violations: [], idle: [], unemitted: [] };
  try {
    for (const [policy, spec] of Object.entries(graph.settings.policies ?? {})) {
      const rule = REACH_RULES.find((each) => spec[each]);
      const written = rule && spec[rule];
      if (!rule || !written) continue;
      const found = await (rule === 'always' ? checker.misses(written) : checker.leaks(written, rule));
      findings.violations.push(...found.map((each) => ({ ...each, policy, rule })));
      if (found.length === 0 && (await checker.isIdle(written))) findings.idle.push(policy);
      else for (const what of await checker.unemitted(written)) findings.unemitted.push({ policy, what });
    }
  } finally {
    await trial.close();
  }
  return findings;
}

class PolicyChecker {
  readonly #graph: Graph;
  readonly #wiring: Wiring;
  readonly #sureWiring: Wiring;
  readonly #work = new Work();
  readonly #inquiry: Inquiry;

  constructor(graph: Graph, { plugins }: ReachDependencies, trial: Trial) {
    this.#graph = graph;
    this.#wiring = new Wiring(graph, plugins);
    this.#sureWiring = new Wiring(graph, plugins, { surely: true });
    this.#inquiry = new Inquiry(this.#work, trial);
  }

  /** The routes that let an event reach the actors although the rule forbids it. */
  async leaks({ when, reaches }: ReachRule, rule: 'never' | 'only'): Promise<Omit<Violation, 'policy' | 'rule'>[]> {
    const wiring = this.#wiring;
    const routes = this.#routesTo(reaches);
    await wiring.steps.describe(routes);
    const selects = this.#selector(when);
    const found: Omit<Violation, 'policy' | 'rule'>[] = [];
    for (const route of routes) {
      for (const source of route.when.source) {
        const questions = (await wiring.shapesOf(source)).map((shape) => {
          const condition = rule === 'never' ? selects(shape) : not(selects(shape));
          return { shape, taker: { wiring, route }, rivals: [], condition };
        });
        const counterexample = await this.#counterexample(questions);
        if (counterexample) found.push({ ...counterexample, source, route });
        if (found.length === MOST_VIOLATIONS) return found;
      }
    }
    return found;
  }

  /** The sources that have an event which should reach one of the actors, and may not. */
  async misses({ when, reaches }: ReachRule): Promise<Omit<Violation, 'policy' | 'rule'>[]> {
    const wiring = this.#sureWiring;
    const routes = this.#routesTo(reaches);
    await wiring.steps.describe(routes);
    const bySource = new Map(this.#sourcesOf(when).map((source) => [source, new RouteSet(wiring)]));
    for (const route of routes) for (const source of route.when.source) bySource.get(source)?.routes.push(route);
    const selects = this.#selector(when);
    // As with a route, tool events are meant only where they are named.
    const isMeant = any([not(IS_TOOL_EVENT), takesTools(conditionsIn(when), wiring.variables)]);
    const found: Omit<Violation, 'policy' | 'rule'>[] = [];
    for (const [source, set] of bySource) {
      const rivals = [{ ...ARRIVES_ALIKE, set, likely: [] }];
      const shapes = await wiring.shapesOf(source);
      const counterexample = await this.#counterexample(
        shapes.map((shape) => ({ shape, rivals, condition: all([selects(shape), isMeant]) })),
      );
      if (!counterexample) continue;
      const { example } = counterexample;
      const [nearest] = example ? set.candidatesFor(example as OrgEvent) : [];
      found.push({ ...counterexample, source, route: nearest ?? set.routes[0] });
      if (found.length === MOST_VIOLATIONS) break;
    }
    return found;
  }

  async isIdle({ when }: ReachRule): Promise<boolean> {
    // A rule about unsigned requests is worth having before any source takes them.
    const selects = this.#selector({ ...when, unsigned: undefined });
    for (const source of [...this.#sourcesOf(when), SYSTEM_SOURCE]) {
      for (const shape of await this.#wiring.shapesOf(source)) {
        if (this.#mayHappen({ shape, rivals: [], condition: selects(shape) })) return false;
      }
    }
    return true;
  }

  async unemitted({ when }: ReachRule): Promise<Unemitted[]> {
    const shapes = (await Promise.all(this.#sourcesOf(when).map((source) => this.#wiring.shapesOf(source)))).flat();
    const inFields = conditionsIn(when)
      .filter((condition) => !isAboutKind(condition))
      .flatMap(({ path, wanted }) =>
        unemittedIn(
          shapes,
          path,
          wanted.map((value) => [value]),
        ),
      );
    // The compiler has checked the kinds of a rule that names its sources.
    const kinds = when.source.length === 0 ? (when.kinds ?? []) : [];
    const known = distinct(shapes.flatMap(({ declared }) => declared.kinds));
    const inKinds = kinds.flatMap((kind): Unemitted[] => {
      const condition = meets(conditionsIn({ kinds: [kind] }), AS_ARRIVED, this.#wiring.variables);
      const isEmitted = shapes.some((shape) => this.#mayHappen({ shape, rivals: [], condition }));
      return isEmitted ? [] : [{ code: 'value', field: joinPath(KIND), value: kind, known }];
    });
    return [...inKinds, ...inFields];
  }

  #mayHappen(question: Question): boolean {
    this.#work.beginQuestion();
    try {
      return this.#inquiry.possible(question) !== undefined;
    } catch (error) {
      if (error instanceof OutOfWork) return true;
      throw error;
    }
  }

  /** A certain one if there is any. Nothing opaque is assumed, but for the stand-in values of variables. */
  async #counterexample(questions: readonly Question[]): Promise<Counterexample | undefined> {
    let doubtful: Counterexample | undefined;
    // A source's shapes mostly share one condition, which the route alone may rule out.
    const ruledOut = new Map<Formula, boolean>([[false, true]]);
    this.#work.beginQuestion();
    try {
      for (const question of questions) {
        const { taker, condition = true } = question;
        const delivers = taker ? taker.wiring.delivers(taker.route) : true;
        if (obtain(ruledOut, condition, () => this.#inquiry.isImpossible(all([condition, delivers])))) continue;
        const solution = this.#inquiry.possible(question);
        if (!solution) continue;
        const route = question.taker?.route.name;
        doubtful ??= { example: exampleEventOf(solution, route), obstacles: obstaclesIn(solution, () => false) };
        const witness = await this.#inquiry.witness(question, ({ obstacle }) => obstacle.code === 'variable');
        if (witness) return { example: exampleEventOf(witness.solution, route), obstacles: [] };
      }
    } catch (error) {
      if (!(error instanceof OutOfWork)) throw error;
      doubtful ??= { obstacles: [{ code: 'work' }] };
    }
    return doubtful;
  }

  #selector(when: ReachRule['when']): (shape: Shape) => Formula {
    const formula = meets(conditionsIn(when), AS_ARRIVED, this.#wiring.variables);
    return ({ source, arrival }) =>
      (when.source.length === 0 || when.source.includes(source)) &&
      (when.unsigned === undefined || when.unsigned === (arrival === 'unsigned')) &&
      formula;
  }

  #sourcesOf({ source }: ReachRule['when']): string[] {
    return source.length > 0 ? source : nodesOf(this.#graph, 'source').map(({ name }) => name);
  }

  #routesTo({ actor: names, connector }: ReachRule['reaches']): RouteSpec[] {
    const patterns = names?.map(isLike);
    const actors = nodesOf(this.#graph, 'actor').filter(
      ({ name, plugin }) =>
        (patterns?.some(({ holds }) => holds(name)) ?? true) && (connector?.includes(plugin) ?? true),
    );
    const meant = new Set(actors.map(({ name }) => name));
    return nodesOf(this.#graph, 'route').filter(({ then }) => meant.has(then.actor));
  }
}
