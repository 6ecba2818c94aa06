import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../base/errors';
import { canonicalJson } from '../base/json';
import { DEFAULTS } from '../graph/defaults';
import { findNode, nodesOf } from '../graph/graph';
import { type Revision, type Uid, uidOf } from '../graph/revision';
import type { RouteSpec, StepSpec } from '../graph/specs';
import { hasReference } from '../graph/variables';
import type { ActorDefinition } from '../sdk/actor';
import { resolveSettings } from '../sdk/config/resolve';
import type { SourceDefinition } from '../sdk/source';
import type { Transform, TransformDefinition } from '../sdk/transform';
import { approvalRuleOf } from './approval';
import { conditionsOf, namesTools } from './conditions';
import type { PluginBuilder } from './plugin-builder';
import { policyOf } from './policy';
import { type ApprovalFinder, defaultOnError, type Route, Routing, type Step } from './routing';
import { keyWithoutSecrets } from './secret-variables';

const ROUTES_PER_PASS = 1000;

/** Makes a revision's routes ready to run. If `builder.faults` has any afterwards, the result must not be used. */
export async function assembleRouting(
  revision: Revision,
  builder: PluginBuilder,
  previous?: Routing,
): Promise<Routing> {
  const { graph, serial } = revision;
  const { settings, problems } = resolveSettings(graph.settings, builder.dependencies.lookup);
  builder.report('defaults', problems);
  const steps = new StepMaker(revision, builder);
  // Transforms that no route uses are built too, so that a missing variable refuses the revision wherever it stands.
  for (const { name } of nodesOf(graph, 'transform')) await steps.of([{ ref: name }]);

  const actors = new Map<string, { definition: ActorDefinition; identities: string[] }>();
  for (const written of nodesOf(graph, 'actor')) {
    try {
      const definition = (await builder.dependencies.definitionOf(written)) as ActorDefinition;
      actors.set(written.name, { definition, identities: builder.resolve(written)?.identities ?? [] });
    } catch (error) {
      builder.faults.push({ address: `actor.${written.name}`, message: messageOf(error) });
    }
  }

  const knowingSources = await sourcesThatKnowAuthors(revision, builder);
  // An actor that is gone may have been an agent.
  const approvalOf: ApprovalFinder = (route) => {
    const actor = actors.get(route.then.actor);
    return approvalRuleOf(route, !actor || actor.definition.agent, knowingSources);
  };

  const routes: Route[] = [];
  for (const [position, written] of nodesOf(graph, 'route').entries()) {
    // The old revision is serving requests meanwhile, so the event loop must get a pass now and then.
    if (position % ROUTES_PER_PASS === ROUTES_PER_PASS - 1) await setImmediate();
    const actor = actors.get(written.then.actor);
    const spec = builder.resolve(written, actor?.definition.routeSchema);
    if (!spec || !actor) continue;
    if (spec.wake && hasReference(written.wake?.key))
      spec.wake.key = keyWithoutSecrets(written.wake.key, builder.dependencies);
    const uid = uidOf(revision, `route.${spec.name}`);
    const before = previous?.routes.get(uid);
    const own = await steps.of(written.transforms, spec.transforms);
    const conditions = before?.spec === spec ? before.conditions : conditionsOf(spec.when, written.when);
    routes.push({
      uid,
      name: spec.name,
      spec,
      written,
      since: before && isUnchanged(before, written, own) ? before.since : serial,
      sources: spec.when.source.map((name) => uidOf(revision, `source.${name}`)),
      actor: uidOf(revision, `actor.${spec.then.actor}`),
      identities: actor.identities,
      conditions,
      takesTools: before?.spec === spec ? before.takesTools : namesTools(conditions),
      until: spec.wake?.until && conditionsOf(spec.wake.until, written.wake?.until),
      steps: own,
      policy: policyOf(spec, actor.definition, approvalOf(spec)),
    });
  }
  await setImmediate();
  return new Routing(serial, settings.max_hops ?? DEFAULTS.max_hops, routes, approvalOf);
}

async function sourcesThatKnowAuthors(revision: Revision, { dependencies }: PluginBuilder): Promise<Set<Uid>> {
  const uids = new Set<Uid>();
  for (const source of nodesOf(revision.graph, 'source')) {
    try {
      const { knowsAuthors } = (await dependencies.definitionOf(source)) as SourceDefinition;
      if (knowsAuthors) uids.add(uidOf(revision, `source.${source.name}`));
    } catch {
      // Building the source reports that its plugin cannot be loaded.
    }
  }
  return uids;
}

function isUnchanged(before: Route, written: RouteSpec, steps: readonly Step[]): boolean {
  const isSame = ({ transform, onError }: Step, index: number): boolean =>
    transform === before.steps[index]?.transform && onError === before.steps[index]?.onError;
  return before.written === written && steps.every(isSame);
}

/** Builds each distinct chain of transforms once, however many routes have it. */
export class StepMaker {
  readonly #revision: Revision;
  readonly #builder: PluginBuilder;
  readonly #chains = new Map<string, Step[]>();
  readonly #steps = new Map<string, Omit<Step, 'memoryScope'> | undefined>();

  constructor(revision: Revision, builder: PluginBuilder) {
    this.#revision = revision;
    this.#builder = builder;
  }

  /** `written` gives the config, which is resolved once it is laid over the definition's; `resolved` gives the rest. */
  async of(written: readonly StepSpec[] = [], resolved: readonly StepSpec[] = written): Promise<Step[]> {
    const key = JSON.stringify(written);
    const known = this.#chains.get(key);
    if (known) return known;
    const chain: Step[] = [];
    for (const [position, { ref, config }] of written.entries()) {
      const step = await this.#step(ref, config);
      if (!step) continue;
      const repeats = chain.filter(({ name }) => name === ref).length;
      const memoryScope = `${uidOf(this.#revision, `transform.${ref}`)}${repeats > 0 ? `.${repeats}` : ''}`;
      chain.push({ ...step, memoryScope, onError: resolved[position]?.on_error ?? step.onError });
    }
    this.#chains.set(key, chain);
    return chain;
  }

  async #step(ref: string, override: StepSpec['config']): Promise<Omit<Step, 'memoryScope'> | undefined> {
    const key = canonicalJson([ref, override]);
    if (this.#steps.has(key)) return this.#steps.get(key);
    const { graph } = this.#revision;
    const declared = findNode(graph, 'transform', ref);
    if (!declared) throw new Error(`transform.${ref} is not in the graph`);
    const written = { ...declared.config, ...override };
    const built = await this.#builder.build<Transform>({ ...declared, config: written }, graph.files, { written });
    const definition = built?.definition as TransformDefinition | undefined;
    const step = built && {
      name: ref,
      transform: built.instance,
      external: Boolean(definition?.external),
      onError: this.#builder.resolve(declared)?.on_error ?? defaultOnError(definition),
    };
    this.#steps.set(key, step);
    return step;
  }
}
