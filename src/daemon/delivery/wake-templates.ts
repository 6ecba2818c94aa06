import type { Route } from '../../engine/routing';
import { WakeTemplate } from '../../engine/wake-template';
import type { Uid } from '../../graph/revision';
import type { RouteSpec } from '../../graph/specs';
import { resolveSpec } from '../../sdk/config/resolve';
import type { DueWake } from '../../store/wakes';
import type { Runtime } from '../runtime';
import type { LiveActor, Topology } from '../topology';

const EARLIER_KEPT = 1000;

/** The wake's `then.config` cannot be resolved, and no later attempt would change that. */
export class UnusableConfig extends Error {}

/** A wake carries the prompt and config of the revision that made it, so that its body is the same on every try. */
export class WakeTemplates {
  readonly #runtime: Runtime;
  readonly #current = new WeakMap<Route, WakeTemplate>();
  readonly #earlier = new Map<string, WakeTemplate>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Call it after an apply, which may have given variables other values. */
  forget(): void {
    this.#earlier.clear();
  }

  /** A promise only when the store has to be asked. */
  of(wake: DueWake, actor: LiveActor): WakeTemplate | Promise<WakeTemplate> {
    const { routing, revision } = this.#runtime.topology as Topology;
    const route = routing.routes.get(wake.route);
    if (!route || wake.serial < route.since || wake.serial > routing.serial) {
      return this.#earlier.get(`${wake.route} ${wake.serial}`) ?? this.#load(wake, actor);
    }
    let template = this.#current.get(route);
    if (!template) {
      template = new WakeTemplate(route.spec, revision.graph.files, this.#runtime.projectDir);
      this.#current.set(route, template);
    }
    return template;
  }

  async #load({ route, serial }: DueWake, actor: LiveActor): Promise<WakeTemplate> {
    const { store, projectDir } = this.#runtime;
    const { spec, files } = await store.revisions.routeAt(route, serial);
    const template = new WakeTemplate(this.#resolve(route, spec, actor), files, projectDir);
    if (this.#earlier.size >= EARLIER_KEPT) this.forget();
    this.#earlier.set(`${route} ${serial}`, template);
    return template;
  }

  /**
   * Gives the variables of an earlier `then.config` their values. A variable may have been renamed or removed since,
   * so a setting that can no longer be resolved is taken from the route as it is now.
   */
  #resolve(route: Uid, earlier: RouteSpec, actor: LiveActor): RouteSpec {
    const { routing, builder } = this.#runtime.topology as Topology;
    const present = routing.routes.get(route)?.written.then;
    const config = { ...earlier.then.config };
    // The rest of the route is not sent, so its variables are not needed.
    const { kind, name, when, with: prompt } = earlier;
    const sent = { kind, name, when: { source: when.source }, with: prompt, then: { actor: actor.name, config } };
    for (;;) {
      const { spec, problems } = resolveSpec(sent, builder.dependencies.lookup, actor.definition.routeSchema);
      const problem = problems.find(({ path }) => path[1] === 'config');
      if (!problem) return spec;
      const key = String(problem.path[2]);
      const replacement = present?.config?.[key];
      if (!present || config[key] === replacement) throw new UnusableConfig(`then.config.${key}: ${problem.message}`);
      if (replacement === undefined) delete config[key];
      else config[key] = replacement;
    }
  }
}
