import { Brief } from '../../engine/brief';
import type { Route } from '../../engine/routing';
import { resolveSpec } from '../../sdk/config/resolve';
import type { DueWake } from '../../store/wakes';
import type { LiveActor, Topology } from '../apply/topology';
import type { Runtime } from '../runtime';

const EARLIER_KEPT = 1000;

/** A wake carries the prompt and config of the revision that made it, so that its body is the same on every try. */
export class Briefs {
  readonly #runtime: Runtime;
  readonly #current = new WeakMap<Route, Brief>();
  readonly #earlier = new Map<string, Brief>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Call it after an apply, which may have given variables other values. */
  forget(): void {
    this.#earlier.clear();
  }

  /** A promise only when the store has to be asked. */
  of(wake: DueWake, actor: LiveActor): Brief | Promise<Brief> {
    const { routing, revision } = this.#runtime.topology as Topology;
    const route = routing.routes.get(wake.route);
    if (!route || wake.serial < route.since || wake.serial > routing.serial) {
      return this.#earlier.get(`${wake.route} ${wake.serial}`) ?? this.#load(wake, actor);
    }
    let brief = this.#current.get(route);
    if (!brief) {
      brief = new Brief(route.spec, revision.graph.files, this.#runtime.projectDir);
      this.#current.set(route, brief);
    }
    return brief;
  }

  async #load({ route, serial }: DueWake, actor: LiveActor): Promise<Brief> {
    const { store, projectDir, topology } = this.#runtime;
    const { spec: written, files } = await store.revisions.routeAt(route, serial);
    // Only `then.config` is used, so a variable that the rest of the route once had may be gone.
    const sent = { ...written, when: { source: written.when.source }, transforms: undefined, wake: undefined };
    const { spec, problems } = resolveSpec(
      sent,
      (topology as Topology).builder.supplies.lookup,
      actor.definition.routeSchema,
    );
    const [problem] = problems.filter(({ path }) => path[1] === 'config');
    if (problem) throw new Error(`then.config of revision ${serial}: ${problem.message}`);
    const brief = new Brief(spec, files, projectDir);
    if (this.#earlier.size >= EARLIER_KEPT) this.forget();
    this.#earlier.set(`${route} ${serial}`, brief);
    return brief;
  }
}
