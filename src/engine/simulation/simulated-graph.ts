// Makes a graph's routes ready to run outside the daemon. Only what decides who is woken, and when, is kept of the
// graph, so no source, actor or logger is built and their variables are not needed.
import { distinct } from '../../base/collections';
import { UserError } from '../../base/errors';
import type { JsonObject } from '../../base/json';
import { parseSpend, type SpendLimit } from '../../base/units';
import { addressOf } from '../../graph/address';
import { findNode, type Graph, nodesOf } from '../../graph/graph';
import { emptyRevision, nextRevision, type Revision, type Uid, uidOf } from '../../graph/revision';
import type { ActorSpec, NodeSpec, PluginSpec, RouteSpec, TransformSpec } from '../../graph/specs';
import { referencesIn, substitute } from '../../graph/variables';
import type { ActorDefinition } from '../../sdk/actor';
import type { AnyDefinition } from '../../sdk/catalog';
import type { Schema } from '../../sdk/schema';
import type { Transform } from '../../sdk/transform';
import { assembleRouting } from '../assemble';
import { onlyPlaceholders } from '../config-values';
import { type ActorRules, concurrencyOf } from '../gate/rules';
import { PluginBuilder, type PluginDependencies } from '../plugin-builder';
import type { Routing } from '../routing';

export interface SimulationDependencies extends Omit<PluginDependencies, 'definitionOf'> {
  /** Undefined for a transform that is not to run, and for a source or an actor of which nothing is known. */
  definitionOf(spec: PluginSpec): AnyDefinition | undefined | Promise<AnyDefinition | undefined>;
  /** Variables that have another value here than in the daemon. They are treated as if they had none. */
  doubtful?: ReadonlySet<string>;
}

export interface SimulatedGraph {
  revision: Revision;
  routing: Routing;
  actors: ReadonlyMap<Uid, ActorRules>;
  /** By route, the variables that it needs and that have no value. Such a route holds every event that it might match. */
  unresolved: ReadonlyMap<Uid, string[]>;
  /** The specs that each route was built from. Replay compares them to find the routes that a change leaves alone. */
  parts: ReadonlyMap<Uid, unknown[]>;
  close(): Promise<void>;
}

/** Takes the place of each transform that is not to run. */
export const STAND_IN: Transform = { apply: () => ({ action: 'pass' }) };

const ANYTHING = { json: {}, validate: () => true } as unknown as Schema<JsonObject>;
const STAND_IN_DEFINITION = {
  role: 'transform',
  name: '',
  schema: ANYTHING,
  load: async () => () => STAND_IN,
} as const;

export function revisionOf({ settings, nodes, files }: Graph): Revision {
  return nextRevision(emptyRevision(), { settings, files, put: Object.values(nodes), remove: [], moves: [] });
}

export async function simulatedGraph(
  revision: Revision,
  dependencies: SimulationDependencies,
): Promise<SimulatedGraph> {
  const { graph } = revision;
  const missingIn = (value: unknown): string[] =>
    referencesIn(value).flatMap(({ name, fallback }) =>
      dependencies.doubtful?.has(name) || (fallback === undefined && dependencies.lookup(name) === undefined)
        ? name
        : [],
    );
  const isResolved = (value: unknown): boolean => missingIn(value).length === 0;

  const definitions = new Map<string, AnyDefinition | undefined>();
  const nodes: NodeSpec[] = [];
  const actors = new Map<Uid, ActorRules>();
  const unresolved = new Map<Uid, string[]>();
  const parts = new Map<Uid, unknown[]>();
  const settings = { max_hops: graph.settings.max_hops };
  for (const written of nodesOf(graph, 'route')) {
    const actor = findNode(graph, 'actor', written.then.actor) as ActorSpec | undefined;
    const declared = (written.transforms ?? []).flatMap(({ ref }) => findNode(graph, 'transform', ref) ?? []);
    // A graph from an earlier commit may have errors.
    if (!actor || declared.length < (written.transforms?.length ?? 0)) continue;
    if (!written.when.source.every((name) => revision.uids.has(`source.${name}`))) continue;
    const sources = written.when.source.flatMap((name) => findNode(graph, 'source', name) ?? []);
    for (const spec of [actor, ...declared, ...sources]) {
      if (!definitions.has(addressOf(spec))) definitions.set(addressOf(spec), await dependencies.definitionOf(spec));
    }
    const runs = (name: string): boolean => definitions.get(`transform.${name}`) !== undefined;
    const route = routingPart(written, runs, isResolved);
    const transforms = declared.map((spec): TransformSpec => ({ ...bare(spec), ...transformPart(spec, runs) }));
    const missing = distinct(missingIn([route, transforms, actor.identities, settings]));
    const uid = uidOf(revision, addressOf(route));
    parts.set(uid, [
      route,
      transforms,
      actor.plugin,
      actor.identities,
      settings,
      missing,
      sources.map(({ plugin }) => plugin),
    ]);
    nodes.push(...sources.map(bare));
    nodes.push({ ...bare(actor), identities: actor.identities?.filter(isResolved) });
    const { agent } = (definitions.get(addressOf(actor)) ?? {}) as Partial<ActorDefinition>;
    // A simulated actor answers at once, so a concurrency that is still a variable makes no difference.
    const concurrency = concurrencyOf(typeof actor.concurrency === 'number' ? actor : {}, agent);
    actors.set(uidOf(revision, addressOf(actor)), {
      name: actor.name,
      concurrency,
      spend: spendOf(actor, dependencies, isResolved),
    });
    if (missing.length === 0) nodes.push(route, ...transforms);
    else {
      nodes.push(widened(route, isResolved));
      unresolved.set(uid, missing);
    }
  }

  const builder = new PluginBuilder({
    ...dependencies,
    definitionOf: (spec) => definitions.get(addressOf(spec)) ?? STAND_IN_DEFINITION,
  });
  const kept = {
    settings: isResolved(settings) ? settings : {},
    nodes: Object.fromEntries(nodes.map((spec) => [addressOf(spec), spec])),
    files: graph.files,
  };
  const routing = await assembleRouting({ ...revision, graph: kept }, builder);
  const close = async (): Promise<void> => {
    await Promise.all(builder.instancesNotIn(undefined).map((instance) => instance.close?.()));
  };
  if (builder.faults.length === 0) return { revision, routing, actors, unresolved, parts, close };
  await close();
  const lines = distinct(builder.faults.map(({ address, message }) => `  ${address}: ${message}`));
  throw new UserError('cannot-simulate', ['The routes cannot run:', ...lines].join('\n'));
}

/** A limit whose variable has no value here is left out, so that a route test need not give it. */
function spendOf(
  actor: ActorSpec,
  { lookup }: SimulationDependencies,
  isResolved: (value: unknown) => boolean,
): SpendLimit | undefined {
  if (actor.spend === undefined || !isResolved(actor.spend)) return undefined;
  return parseSpend(substitute(actor.spend, lookup));
}

function bare<Kind>({ kind, name, plugin }: { kind: Kind; name: string; plugin: string }) {
  return { kind, name, plugin, config: {} };
}

function transformPart({ name, config, script, program, on_error }: TransformSpec, runs: (name: string) => boolean) {
  return runs(name) ? { config, script, program, on_error } : { on_error };
}

function routingPart(
  { name, when, transforms, then, wake }: RouteSpec,
  runs: (name: string) => boolean,
  isResolved: (value: unknown) => boolean,
): RouteSpec {
  const { queue_depth, max_rate, retry, circuit_breaker } = then.delivery ?? {};
  // These matter only when an actor fails, so a route test need not give their variables.
  const onFailure = isResolved([retry, circuit_breaker]) ? { retry, circuit_breaker } : {};
  const { inbox, session_key, inbox_ttl } = then.config ?? {};
  return {
    kind: 'route',
    name,
    when,
    wake,
    transforms: transforms?.map((step) => (runs(step.ref) ? step : { ...step, config: undefined })),
    then: {
      actor: then.actor,
      config: inbox ? { inbox, session_key, inbox_ttl } : wake?.mode && onlyPlaceholders(then.config),
      delivery: then.delivery && { queue_depth, max_rate, ...onFailure },
    },
  };
}

/** The route with only those conditions that can be tested. */
function widened({ name, when, then }: RouteSpec, isResolved: (value: unknown) => boolean): RouteSpec {
  const testable = <T extends object>(rules: T): T =>
    Object.fromEntries(Object.entries(rules).filter(([, wanted]) => isResolved(wanted))) as T;
  const include_own = isResolved(when.include_own) ? when.include_own : true;
  const rest = testable({ ...when, include_own, filter: testable(when.filter ?? {}) });
  return { kind: 'route', name, when: rest, then: { actor: then.actor } };
}
