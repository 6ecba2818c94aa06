// A graph's transforms as their plugins describe them, and what a route's list of them lets through.
import { obtain } from '../base/collections';
import { digest } from '../base/digest';
import { UserError } from '../base/errors';
import { canonicalJson, type JsonObject } from '../base/json';
import { KEPT_FIELDS } from '../engine/pipeline';
import { defaultOnError } from '../engine/routing';
import { findNode, type Graph } from '../graph/graph';
import type { ErrorPolicy, RouteSpec, StepSpec, TransformSpec } from '../graph/specs';
import type { Catalog } from '../sdk/catalog';
import { all, atomsOf, choose, type Formula, literal, not } from '../sdk/meaning/formula';
import type { Meaning, MeaningContext, StepEffect } from '../sdk/meaning/step';
import { AS_ARRIVED, opaqueView, type View, viewAt, withValue } from '../sdk/meaning/view';
import type { TransformDefinition } from '../sdk/transform';
import { hasVariable, standIn, type Variables } from './variables';

export interface DescribedStep {
  /** With the route's own config laid over it. */
  spec: TransformSpec;
  /** Present if an example can be run through it: it is built in, and runs no outside program. */
  definition?: TransformDefinition;
  onError: ErrorPolicy;
  meaning: Meaning;
}

/** What a list of steps does to the events that it is given. */
export interface Passage {
  passes: Formula;
  /** No limit or outage drops the event. */
  surely: Formula;
  guesses: Formula[];
  /** Each step, with the event that it is given. */
  byStep: { transform: string; view: View; passes: Formula }[];
}

export interface Chain {
  steps: DescribedStep[];
  on(view: View): Passage;
}

export class Steps {
  readonly #graph: Graph;
  readonly #plugins: Catalog;
  readonly #variables: Variables;
  readonly #described = new Map<string, DescribedStep>();
  readonly #chains = new Map<string, Chain>();

  constructor(graph: Graph, plugins: Catalog, variables: Variables) {
    this.#graph = graph;
    this.#plugins = plugins;
    this.#variables = variables;
  }

  /** Loads what `chainOf` needs for these routes. */
  async describe(routes: readonly RouteSpec[]): Promise<void> {
    for (const { transforms = [] } of routes) {
      for (const step of transforms) {
        const key = keyOf(step);
        if (!this.#described.has(key)) this.#described.set(key, await this.#describe(step));
      }
    }
  }

  /** Routes with the same steps share one. */
  chainOf({ transforms = [] }: RouteSpec): Chain {
    const keys = transforms.map(keyOf);
    return obtain(this.#chains, keys.join('\n'), () => {
      const steps = keys.map((key) => this.#described.get(key) as DescribedStep);
      const passages = new WeakMap<View, Passage>();
      return { steps, on: (view) => obtain(passages, view, () => this.#passage(steps, view)) };
    });
  }

  async #describe({ ref, config: override, on_error }: StepSpec): Promise<DescribedStep> {
    // A graph from an earlier commit may have errors.
    const declared = findNode(this.#graph, 'transform', ref) ?? {
      kind: 'transform',
      name: ref,
      plugin: '',
      config: {},
    };
    const spec: TransformSpec = { ...declared, config: { ...declared.config, ...override } };
    const definition = this.#plugins.find('transform', spec.plugin);
    const canRun = definition !== undefined && !definition.external;
    const described = {
      spec,
      definition: canRun ? definition : undefined,
      onError: on_error ?? spec.on_error ?? defaultOnError(definition),
    };
    const context = this.#contextFor(spec, canRun, () => {
      described.definition = undefined;
    });
    const opaque: Meaning = (view) => context.opaque(view, spec.config);
    try {
      return Object.assign(described, { meaning: (await definition?.meaning?.(spec.config, context)) ?? opaque });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { ...described, definition: undefined, meaning: opaque };
    }
  }

  #contextFor({ name, plugin, script }: TransformSpec, canRun: boolean, cannotRun: () => void): MeaningContext {
    const variables = this.#variables;
    return {
      standIn,
      valueOf: (written) => variables.valueOf(written),
      variableTest: (view, path, written, withStandIn) => variables.test(view, path, written, withStandIn),
      opaque(view, code) {
        if (hasVariable(code)) cannotRun();
        const identity = digest(variables.identify([plugin, code, script?.digest]));
        const call = digest(`${identity} ${view.identify([])}`);
        const opaque = {
          obstacle: { code: 'step', transform: name } as const,
          identity,
          runs: canRun && !hasVariable(code),
        };
        return {
          fails: literal({ key: `${call} fails`, opaque: { ...opaque, standIn: false } }),
          passes: literal({ key: `${call} passes`, opaque: { ...opaque, standIn: true } }),
          view: opaqueView(call, opaque, view),
        };
      },
    };
  }

  #passage(steps: readonly DescribedStep[], arrived: View = AS_ARRIVED): Passage {
    const byStep: Passage['byStep'] = [];
    const surely: Formula[] = [];
    const guesses: Formula[] = [];
    let view = arrived;
    for (const step of steps) {
      const effect = step.meaning(view);
      const { fails = false } = effect;
      const passes = choose(fails, this.#passesOnError(step, fails), effect.passes ?? true);
      byStep.push({ transform: step.spec.name, view, passes });
      surely.push(not(dropsSometimes(step, effect)));
      guesses.push(...(effect.guesses ?? []));
      if (!effect.view) continue;
      const kept = KEPT_FIELDS.reduce((rest, path) => withValue(rest, path, viewAt(arrived, path)), effect.view);
      view = withValue(kept, [], view, fails);
    }
    return { passes: all(byStep.map(({ passes }) => passes)), surely: all(surely), guesses, byStep };
  }

  /** A held event meets the step again when it is released, and only an opaque step may then do otherwise. */
  #passesOnError({ onError }: DescribedStep, fails: Formula): Formula {
    if (hasVariable(onError)) return this.#variables.statement({ onError }, standIn(onError) === 'pass');
    if (onError !== 'hold') return onError === 'pass';
    const failure = atomsOf(fails).findLast(({ opaque, field }) => opaque && !field);
    if (!failure?.opaque) return false;
    return literal({ key: `${failure.key} once`, opaque: { ...failure.opaque, standIn: false } });
  }
}

function dropsSometimes({ spec, onError }: DescribedStep, { sometimes }: StepEffect): Formula {
  const dropsOnError = onError !== 'pass' && onError !== 'hold';
  if (sometimes !== 'drops' && !(sometimes === 'fails' && dropsOnError)) return false;
  const key = `${spec.name} drops`;
  return literal({ key, opaque: { obstacle: { code: 'step', transform: spec.name }, identity: key, standIn: false } });
}

function keyOf(step: StepSpec): string {
  return step.config || step.on_error ? canonicalJson(step as unknown as JsonObject) : step.ref;
}
