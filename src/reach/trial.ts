// Runs an example through the engine, so that no event is shown on the word of the analysis alone.
import { obtain } from '../base/collections';
import { namesTools } from '../engine/conditions';
import { jobFor, runTransforms } from '../engine/pipeline';
import { policyOf } from '../engine/policy';
import { RouteIndex } from '../engine/route-index';
import { ownOutput, type Route, Routing, type Step } from '../engine/routing';
import type { OrgEvent } from '../graph/event';
import type { RouteSpec } from '../graph/specs';
import type { StoredEvent } from '../graph/turn';
import type { Transform } from '../sdk/transform';
import { conditionsIn } from './conditions';
import type { DescribedStep } from './steps';
import { standIn } from './variables';
import { includesOwn, type ReachDependencies, type Wiring } from './wiring';

/** Takes the place of the project's own code, which a plan never runs. */
const PASSES_ALL: Transform = { apply: () => ({ action: 'pass' }) };
const NO_MEMORY = { recall: async () => new Map() };
const UID = 1;

export class Trial {
  readonly #dependencies: ReachDependencies;
  readonly #steps = new Map<DescribedStep, Promise<Step>>();

  constructor(dependencies: ReachDependencies) {
    this.#dependencies = dependencies;
  }

  /** `isOwn` says that a wake of this route led to the event. */
  async delivers(wiring: Wiring, spec: RouteSpec, event: OrgEvent, isOwn: boolean): Promise<boolean> {
    const conditions = wiring.conditionsOf(spec);
    const { name, then } = spec;
    const when = { ...spec.when, include_own: includesOwn(spec) || undefined };
    const route: Route = {
      uid: UID,
      name,
      spec: { ...spec, when },
      written: spec,
      since: 0,
      sources: [UID],
      actor: UID,
      identities: [standIn(wiring.identitiesOf(spec))].flat(),
      conditions,
      takesTools: namesTools(conditions),
      steps: [],
      policy: policyOf({ kind: 'route', name, when, then: { actor: then.actor } }, {}),
    };
    const stored: StoredEvent = {
      seq: 0,
      at: 0,
      source: UID,
      event,
      bytes: 0,
      hops: 0,
      causeRoute: isOwn ? UID : undefined,
    };
    if (new RouteIndex([route]).match(event).length === 0 || ownOutput(route, stored)) return false;
    route.until = spec.wake?.until && conditionsIn(spec.wake.until);
    if (route.until && new Routing(0, 0, [route]).matchUntil(stored).length > 0) return false;

    for (const step of wiring.steps.chainOf(spec).steps) {
      route.steps.push(await obtain(this.#steps, step, () => this.#build(step)));
    }
    const job = jobFor(stored, route, 0);
    // An event that waits for a person counts as reaching, so it is run as if each hold had been released.
    job.earlier = route.steps.map(({ name }) => ({ transform: name, action: 'hold' }));
    await runTransforms([job], NO_MEMORY);
    return job.refusal === undefined;
  }

  async close(): Promise<void> {
    for (const step of this.#steps.values()) await (await step).transform.close?.();
  }

  async #build({ spec, definition, onError }: DescribedStep): Promise<Step> {
    const step = { name: spec.name, memoryScope: spec.name, external: false, onError: standIn(onError) };
    const create = await definition?.load();
    try {
      const transform = await create?.(standIn(spec.config), {
        ...this.#dependencies.contextFor(spec),
        written: spec.config,
      });
      return { ...step, transform: transform ?? PASSES_ALL };
    } catch {
      // A stand-in is no valid rate or duration. The steps that take those pass any event that comes first.
      return { ...step, transform: PASSES_ALL };
    }
  }
}
