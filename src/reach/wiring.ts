// What each route of one graph delivers.
import { obtain } from '../base/collections';
import type { Path } from '../base/dot-path';
import type { Condition } from '../engine/conditions';
import { findNode, type Graph, nodesOf } from '../graph/graph';
import type { PluginSpec, RouteSpec, SourceSpec } from '../graph/specs';
import type { Catalog } from '../sdk/catalog';
import { all, any, type Formula, not } from '../sdk/meaning/formula';
import { isInAnyCase } from '../sdk/meaning/value-tests';
import { AS_ARRIVED, type View } from '../sdk/meaning/view';
import type { PluginContext } from '../sdk/plugin';
import { conditionsIn, meets, takesTools } from './conditions';
import { IS_OWN_OUTPUT, IS_TOOL_EVENT, type Shape, shapesOf } from './shapes';
import { Steps } from './steps';
import { standIn, Variables } from './variables';

export interface ReachDependencies {
  plugins: Catalog;
  /** For the transforms that examples are run through. */
  contextFor(spec: PluginSpec): PluginContext;
}

interface Options {
  revalued?: ReadonlySet<string>;
  /** Counts only what a route delivers at any moment, and disregards whose output an event is. */
  surely?: boolean;
}

const AUTHOR: Path = ['provenance', 'author'];

export class Wiring {
  readonly graph: Graph;
  readonly variables: Variables;
  readonly steps: Steps;
  readonly #plugins: Catalog;
  readonly #surely: boolean;
  readonly #shapes = new Map<string, Promise<Shape[]>>();
  readonly #conditions = new Map<RouteSpec, Condition[]>();
  readonly #formulas = new WeakMap<View, Map<RouteSpec, Formula>>();
  #taken: string[] | undefined;

  constructor(graph: Graph, plugins: Catalog, { revalued, surely = false }: Options = {}) {
    this.graph = graph;
    this.variables = new Variables(revalued);
    this.steps = new Steps(graph, plugins, this.variables);
    this.#plugins = plugins;
    this.#surely = surely;
  }

  /** The hook namespaces that its sources name. */
  get taken(): string[] {
    this.#taken ??= nodesOf(this.graph, 'source')
      .flatMap((source) => this.#namespacesOf(source))
      .filter((namespace) => namespace !== '*')
      .sort();
    return this.#taken;
  }

  /** The source that takes all other namespaces, if there is one. */
  get takingTheRest(): SourceSpec | undefined {
    return nodesOf(this.graph, 'source').find((source) => this.#namespacesOf(source).includes('*'));
  }

  shapesOf(source: string): Promise<Shape[]> {
    const { graph, variables } = this;
    return obtain(this.#shapes, source, () =>
      shapesOf(source, { graph, variables, plugins: this.#plugins, taken: this.taken }),
    );
  }

  conditionsOf(route: RouteSpec): Condition[] {
    return obtain(this.#conditions, route, () => conditionsIn(route.when));
  }

  identitiesOf({ then }: RouteSpec): readonly string[] {
    return (!this.#surely && findNode(this.graph, 'actor', then.actor)?.identities) || [];
  }

  /** When the route hands an event to its actor. `steps.describe` must have seen the route. */
  delivers(route: RouteSpec, view: View = AS_ARRIVED): Formula {
    const known = obtain(this.#formulas, view, () => new Map());
    return obtain(known, route, () => {
      const conditions = this.conditionsOf(route);
      const { passes, surely } = this.steps.chainOf(route).on(view);
      return all([
        meets(conditions, view, this.variables),
        any([not(IS_TOOL_EVENT), takesTools(conditions, this.variables)]),
        passes,
        not(this.#endsKey(route, view)),
        this.#surely ? surely : not(this.#ignoresAsOwn(route, view)),
      ]);
    });
  }

  /** An event that meets `wake.until` wakes nobody on that route. */
  #endsKey({ wake }: RouteSpec, view: View): Formula {
    if (!wake?.until) return false;
    const conditions = conditionsIn(wake.until);
    return all([
      meets(conditions, view, this.variables),
      any([not(IS_TOOL_EVENT), takesTools(conditions, this.variables)]),
    ]);
  }

  #namespacesOf({ plugin, config }: SourceSpec): string[] {
    return this.#plugins.find('source', plugin)?.intake(config).namespaces ?? [];
  }

  #ignoresAsOwn(route: RouteSpec, view: View): Formula {
    const { variables } = this;
    const { include_own = false } = route.when;
    const isAuthor = (identity: string): Formula =>
      variables.test(view, AUTHOR, { identity }, view.test(AUTHOR, isInAnyCase(standIn(identity))));
    return all([
      not(variables.statement({ include_own }, includesOwn(route))),
      any([IS_OWN_OUTPUT, ...[this.identitiesOf(route)].flat().map(isAuthor)]),
    ]);
  }
}

/** With the stand-in value of its variable, if it has one. */
export function includesOwn({ when }: RouteSpec): boolean {
  return /^true$/i.test(String(standIn(when.include_own)));
}
