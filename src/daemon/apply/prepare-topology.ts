// Builds what one revision runs. This does all that can fail, and starts nothing.
import { basename } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { distinct, obtain } from '../../base/collections';
import { UserError } from '../../base/errors';
import { canonicalJson } from '../../base/json';
import { isLoopback } from '../../base/loopback';
import { parseDuration, parseSpend } from '../../base/units';
import { fingerprint, Variables } from '../../control/environment';
import { assembleRouting } from '../../engine/assemble';
import { concealSecrets, withoutDaemonTokens } from '../../engine/conceal';
import { concurrencyOf } from '../../engine/gate/rules';
import { type BuildFault, type Built, PluginBuilder, type PluginDependencies } from '../../engine/plugin-builder';
import { addressOf } from '../../graph/address';
import { DEFAULTS } from '../../graph/defaults';
import { nodesOf } from '../../graph/graph';
import { type Revision, type Uid, uidOf } from '../../graph/revision';
import type { ActorSpec, PluginSpec, SourceSpec } from '../../graph/specs';
import { isLiteralName, referencesIn } from '../../graph/variables';
import { watchedBy } from '../../graph/watched';
import type { Actor, ActorDefinition } from '../../sdk/actor';
import type { AnyDefinition } from '../../sdk/catalog';
import { resolveSettings } from '../../sdk/config/resolve';
import type { Logger } from '../../sdk/logger';
import type { Source, SourceDefinition } from '../../sdk/source';
import type { Runtime } from '../runtime';
import { loadThirdParty } from '../third-party/load';
import type { LiveActor, LiveSource, RevisionValues, Topology } from '../topology';

/** Throws `apply-refused`, naming every node that cannot run. */
export async function prepareTopology(
  runtime: Runtime,
  revision: Revision,
  { values: variables, reading }: RevisionValues,
): Promise<Topology> {
  const { graph } = revision;
  const previous = runtime.topology;
  const whenLive: Topology['whenLive'] = [];
  const dependencies = dependenciesFor(runtime, revision, variables, reading.literals, whenLive);
  const { secretNames, showPublicValues } = await concealSecrets(runtime.secrets, graph, dependencies, variables);
  const unread = [...reading.errors].filter(([name]) => !variables.isSourced(name));
  if (unread.length > 0)
    throw refusal(
      unread.map(([name, message]) => ({ address: 'variables', message: `${name}: ${message}` })),
      runtime,
    );
  whenLive.push(showPublicValues);
  const builder = new PluginBuilder({ ...dependencies, secretNames }, previous?.builder);
  runtime.activity.preparation = () => builder.progress;
  try {
    // Each of these steps reads the whole graph. Yielding between them lets the old revision keep serving requests.
    await yieldToEventLoop();
    const routing = await assembleRouting(revision, builder, previous?.routing);
    await yieldToEventLoop();
    const sources = await buildAll<SourceSpec, Source>(builder, graph.files, nodesOf(graph, 'source'));
    const actors = await buildAll<ActorSpec, Actor>(builder, graph.files, nodesOf(graph, 'actor'));
    const loggers = await buildAll<PluginSpec, Logger>(builder, graph.files, nodesOf(graph, 'logger'));
    const liveSources = sources.map((each) => liveSource(runtime, revision, each));
    builder.faults.push(...exposedSources(runtime, liveSources));
    if (builder.faults.length > 0) throw refusal(builder.faults, runtime);

    await yieldToEventLoop();
    const { settings } = resolveSettings(graph.settings, builder.dependencies.lookup);
    const names = distinct(
      referencesIn([{ ...graph.settings, policies: undefined }, graph.nodes]).map(({ name }) => name),
    );
    // The value of an entry under `variables` changes without an apply, so no plan compares it.
    const planned = names.filter((name) => !variables.isSourced(name));
    const visible = variables.visible(planned.sort(), runtime.identity.fingerprintKey);
    return {
      revision,
      values: variables,
      reading,
      settings,
      retentionMs: parseDuration(settings.event_retention ?? DEFAULTS.event_retention),
      variables: Object.fromEntries(Object.entries(visible).map(([name, each]) => [name, each.fingerprint])),
      env: withoutDaemonTokens(variables.all()),
      whenLive,
      builder,
      routing,
      sources: new Map(liveSources.map((source) => [source.name, source])),
      namespaces: new Map(
        liveSources.flatMap((source) => (source.intake.namespaces ?? []).map((name) => [name, source] as const)),
      ),
      actors: new Map(actors.map((each) => liveActor(revision, each)).map((actor) => [actor.uid, actor])),
      loggers: new Map(loggers.map(({ spec, instance }) => [spec.name, instance])),
      logSettings: {
        loggers: loggers.map(({ instance }) => instance),
        onConsole: loggers.some(({ spec }) => spec.plugin === 'console'),
        level: settings.log_level ?? 'debug',
        project: settings.name ?? basename(runtime.projectDir),
      },
    };
  } catch (error) {
    runtime.instanceTracker.retire(builder.instancesNotIn(previous?.builder));
    throw error;
  } finally {
    runtime.activity.preparation = undefined;
  }
}

function dependenciesFor(
  runtime: Runtime,
  revision: Revision,
  variables: Variables,
  literals: Record<string, string>,
  whenLive: Topology['whenLive'],
): PluginDependencies {
  const { plugins } = runtime;
  const place = { dir: runtime.projectDir, environment: revision.graph.settings.environment };
  const thirdParties = new Map<string, Promise<AnyDefinition>>();
  return {
    lookup: (name) => (isLiteralName(name) ? literals[name] : variables.lookup(name)),
    definitionOf: ({ kind, plugin }) =>
      plugins.find(kind, plugin) ??
      obtain(thirdParties, `${kind} ${plugin}`, () => loadThirdParty(kind, plugin, place)),
    contextFor: (spec) => contextFor(runtime, spec, uidOf(revision, addressOf(spec)), whenLive),
  };
}

/** Apart from `dependenciesFor`, so that a long-lived plugin does not keep the revision that made it in memory. */
function contextFor(
  runtime: Runtime,
  spec: PluginSpec,
  uid: Uid,
  whenLive: Topology['whenLive'],
): ReturnType<PluginDependencies['contextFor']> {
  const address = addressOf(spec);
  const faultReporter = runtime.faults.reporter(`Cannot write to ${address}`, { stalls: false, quiet: true });
  return {
    name: spec.name,
    projectDir: runtime.projectDir,
    stateDir: runtime.folder.dir,
    stateRoot: runtime.folder.root,
    // The folder is named by uid, so that a node keeps its files when it is moved.
    dataDir: runtime.folder.path('data', `${uid}-${encodeURIComponent(spec.plugin)}`),
    pollInterval: spec.kind === 'source' ? spec.poll?.interval : undefined,
    clock: runtime.clock,
    env: () =>
      runtime.topology?.env ??
      withoutDaemonTokens(
        new Variables(runtime.env, { dir: runtime.projectDir, environment: runtime.startedAs }).all(),
      ),
    whenLive: (task) => void whenLive.push(task),
    warn: (message) => runtime.daemonLog.report('system.warning', address, message),
    failing: (reason, outcome) =>
      reason === undefined ? faultReporter.clear() : faultReporter.failed(reason, outcome),
    conceal: (secret) => runtime.secrets.add(secret),
  };
}

async function buildAll<Spec extends PluginSpec, T extends object>(
  builder: PluginBuilder,
  files: Record<string, string>,
  specs: Spec[],
): Promise<(Built<T> & { spec: Spec })[]> {
  const all: (Built<T> & { spec: Spec })[] = [];
  for (const written of specs) {
    const spec = builder.resolve(written);
    const built = await builder.build<T>(written, files);
    if (spec && built) all.push({ ...built, spec });
  }
  return all;
}

function liveSource(runtime: Runtime, revision: Revision, built: Built<Source> & { spec: SourceSpec }): LiveSource {
  const { spec, instance, config } = built;
  const definition = built.definition as SourceDefinition;
  const intake = definition.intake(config);
  const watched = canonicalJson([spec.plugin, (definition.cursorKeys ?? []).map((key) => watchedBy(config[key]))]);
  return {
    uid: uidOf(revision, addressOf(spec)),
    name: spec.name,
    spec,
    instance,
    intake,
    intervalMs: intake.poll === 'interval' ? parseDuration(spec.poll?.interval ?? DEFAULTS.poll_interval) : undefined,
    scope: fingerprint(runtime.identity.fingerprintKey, 'scope', watched),
  };
}

function liveActor(revision: Revision, built: Built<Actor> & { spec: ActorSpec }): LiveActor {
  const { spec, instance } = built;
  const definition = built.definition as ActorDefinition;
  return {
    uid: uidOf(revision, addressOf(spec)),
    name: spec.name,
    spec,
    instance,
    definition,
    concurrency: concurrencyOf(spec, definition.agent),
    spend: spec.spend === undefined ? undefined : parseSpend(spec.spend),
    timeoutMs: parseDuration(spec.timeout ?? definition.timeout ?? DEFAULTS.actor.timeout),
  };
}

function exposedSources({ settings: { hooks } }: Runtime, sources: readonly LiveSource[]): BuildFault[] {
  if (isLoopback(hooks.host)) return [];
  const message = `anyone who can reach ${hooks.host} could post to it; give it a secret, or say "public: true"`;
  const exposed = sources.filter(({ intake, spec }) => intake.push === 'unsigned' && !spec.public);
  return exposed.map(({ spec }) => ({ address: addressOf(spec), message }));
}

const FAULTS_SHOWN = 30;

function refusal(faults: readonly BuildFault[], { secrets, projectDir }: Runtime): UserError {
  const told = faults.map(({ address, message, unset }) => ({
    address,
    message:
      unset && isLiteralName(unset)
        ? 'a secret written in the YAML is unknown to this daemon'
        : secrets.redact(message),
  }));
  const lines = distinct(told.map(({ address, message }) => `  ${address}: ${message}`));
  const more = lines.length > FAULTS_SHOWN ? [`  and ${lines.length - FAULTS_SHOWN} more`] : [];
  const lacksVariable = faults.some(({ unset }) => unset && !isLiteralName(unset));
  return new UserError(
    'apply-refused',
    ['The daemon cannot run this revision:', ...lines.slice(0, FAULTS_SHOWN), ...more].join('\n'),
    `Nothing was changed.${lacksVariable ? ` The daemon takes variables from its own environment, else from ${projectDir}/.env.` : ''}`,
    told,
  );
}
