// Has each plugin check its credentials, its service and its programs. No probe wakes an actor.
import { StepMaker } from '../../engine/assemble';
import { concealSecrets, withoutDaemonTokens } from '../../engine/conceal';
import { PluginBuilder, type PluginDependencies } from '../../engine/plugin-builder';
import { probe } from '../../engine/probe';
import { Secrets } from '../../engine/secrets';
import { type Address, addressOf } from '../../graph/address';
import { emptyRevision, nextRevision } from '../../graph/revision';
import type { PluginSpec } from '../../graph/specs';
import { variableSources } from '../../graph/variable-sources';
import { isLiteralName } from '../../graph/variables';
import { usesAny } from '../../plan/diff';
import { sameValue } from '../../plan/equal';
import type { AnyDefinition } from '../../sdk/catalog';
import type { Finding } from '../../sdk/plugin';
import type { LocalCompilation } from '../project/compile';
import { compareLiterals } from '../variables/literals';
import type { Check, Observations } from './check';

const AT_ONCE = 32;

/** A node that the daemon runs is probed there, with the daemon's variables and network; any other, here. */
export async function checkPlugins(observed: Observations): Promise<Check[]> {
  const { host, valid, daemon, applied, offline } = observed;
  const compared = valid && applied && (await compareLiterals(applied.graph, valid, async () => daemon?.api));
  const isApplied = (address: Address): boolean =>
    !valid || (compared !== undefined && sameValue(compared.applied.nodes[address], compared.desired.nodes[address]));
  const specs = Object.values((valid ?? applied)?.graph.nodes ?? {}).filter((spec) => spec.kind !== 'route');
  const local = valid && new LocalProber(observed, valid);
  const findingsOf = async (spec: PluginSpec): Promise<Finding[]> => {
    const address = addressOf(spec);
    if (daemon && isApplied(address)) return daemon.api.probe({ address, offline });
    // Only the daemon reads the entries under `variables`, and runs a third party's code.
    if (valid && usesAny(spec, new Set(variableSources(valid.graph).keys()))) return [];
    return local && host.plugins.find(spec.kind, spec.plugin) ? local.probe(spec) : [];
  };

  const checks: Check[][] = [];
  const queue = specs.entries();
  const work = async (): Promise<void> => {
    for (const [index, spec] of queue)
      checks[index] = (await findingsOf(spec)).map((finding) => ({ ...finding, name: addressOf(spec) }));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work)).finally(() => local?.close());
  return checks.flat();
}

class LocalProber {
  readonly #observed: Observations;
  readonly #secrets = new Secrets();
  readonly #builder: PluginBuilder;
  readonly #files: Record<string, string>;
  readonly #steps: StepMaker;
  readonly #concealed: Promise<unknown>;

  constructor(observed: Observations, { graph, literals }: LocalCompilation) {
    const { host, place, variables } = observed;
    const dependencies: PluginDependencies = {
      lookup: (name) => (isLiteralName(name) ? literals[name] : variables.lookup(name)),
      definitionOf: ({ kind, plugin }) => host.plugins.find(kind, plugin) as AnyDefinition,
      contextFor: (spec) => ({
        name: spec.name,
        projectDir: place.dir,
        stateDir: place.state.dir,
        dataDir: place.state.path('data', encodeURIComponent(addressOf(spec))),
        clock: host.clock,
        env: () => withoutDaemonTokens(variables.all()),
        warn: () => {},
        conceal: (secret) => this.#secrets.add(secret),
      }),
    };
    this.#observed = observed;
    this.#files = graph.files;
    this.#builder = new PluginBuilder(dependencies);
    const put = Object.values(graph.nodes).filter(({ kind }) => kind === 'transform');
    this.#steps = new StepMaker(nextRevision(emptyRevision(), { ...graph, put, remove: [], moves: [] }), this.#builder);
    this.#concealed = concealSecrets(this.#secrets, graph, dependencies, variables);
  }

  async probe(spec: PluginSpec): Promise<Finding[]> {
    const address = addressOf(spec);
    await this.#concealed;
    await (spec.kind === 'transform' ? this.#steps.of([{ ref: spec.name }]) : this.#builder.build(spec, this.#files));
    const instance = this.#builder.instanceAt(address);
    if (instance) return probe(instance, this.#observed.offline, this.#observed.host.clock, this.#secrets);
    // A variable that is not set has a check of its own.
    const faults = this.#builder.faults.filter((fault) => fault.address === address && fault.unset === undefined);
    const fix = 'Correct the value; an apply is refused until then.';
    return faults.map(({ message }) => ({
      category: 'service',
      status: 'error',
      detail: this.#secrets.redact(message),
      fix,
    }));
  }

  async close(): Promise<void> {
    await Promise.all(this.#builder.instancesNotIn(undefined).map((instance) => instance.close?.()));
  }
}
