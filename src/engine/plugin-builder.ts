import { obtain } from '../base/collections';
import { messageOf } from '../base/errors';
import { canonicalJson } from '../base/json';
import { type Address, addressOf } from '../graph/address';
import { fileOf, type Graph } from '../graph/graph';
import type { NodeSpec, PluginSpec } from '../graph/specs';
import { type Lookup, substitute, UnsetVariable } from '../graph/variables';
import type { AnyDefinition } from '../sdk/catalog';
import { resolveConfig, resolveSpec } from '../sdk/config/resolve';
import type { AnyConfig, AppliedProgram, Factory, Instance, PluginContext } from '../sdk/plugin';
import type { Problem, Schema } from '../sdk/schema';

/** What it takes to turn specs into running plugins. */
export interface PluginDependencies {
  lookup: Lookup;
  /** The variables whose values must not be stored. */
  secretNames?: ReadonlySet<string>;
  /** Throws if there is no such plugin. */
  definitionOf(spec: PluginSpec): AnyDefinition | Promise<AnyDefinition>;
  contextFor(spec: PluginSpec): PluginContext;
}

export interface Built<T extends Instance> {
  instance: T;
  definition: AnyDefinition;
  /** With its variables resolved. */
  config: AnyConfig;
}

/** Why a node cannot run. */
export interface BuildFault {
  address: Address | 'defaults' | 'variables';
  message: string;
  /** The variable that has no value, if that is the fault. */
  unset?: string;
}

/**
 * Builds the plugins of one revision, taking over from the previous builder every instance whose config is the same,
 * so that an untouched node keeps running. It collects faults rather than stopping at the first.
 */
export class PluginBuilder {
  readonly faults: BuildFault[] = [];
  readonly dependencies: PluginDependencies;
  readonly #inherited: ReadonlyMap<string, Instance>;
  readonly #instances = new Map<string, Instance>();
  readonly #byAddress = new Map<Address, Instance>();
  readonly #building = new Map<string, Promise<Instance>>();
  #current: Address | undefined;

  constructor(dependencies: PluginDependencies, previous?: PluginBuilder) {
    this.dependencies = dependencies;
    this.#inherited = previous ? previous.#instances : new Map();
  }

  /** The spec with its variables resolved, except in a plugin's config. Undefined after a fault. */
  resolve<S extends NodeSpec>(written: S, routeSchema?: Schema): S | undefined {
    try {
      const { spec, problems } = resolveSpec(written, this.dependencies.lookup, routeSchema);
      return this.report(addressOf(written), problems) ? undefined : spec;
    } catch (error) {
      this.faults.push({ address: addressOf(written), message: messageOf(error) });
      return undefined;
    }
  }

  /** `extra` joins the plugin's context, and is part of what makes two instances the same. Undefined after a fault. */
  async build<T extends Instance>(
    spec: PluginSpec,
    files: Graph['files'],
    extra?: object,
  ): Promise<Built<T> | undefined> {
    const address = addressOf(spec);
    this.#current = address;
    try {
      const definition = await this.dependencies.definitionOf(spec);
      const { config, problems } = await resolveConfig(definition, spec.config, this.dependencies.lookup);
      if (this.report(address, problems, ['config'])) return undefined;
      const program = this.#programOf(spec, files);
      const key = canonicalJson([address, spec.plugin, config, program, extra]);
      const instance = await obtain(this.#building, key, async () => {
        const inherited = this.#inherited.get(key);
        if (inherited) return inherited;
        const create = (await definition.load()) as Factory<AnyConfig, Instance>;
        return create(config, { ...this.dependencies.contextFor(spec), program, ...extra });
      });
      this.#instances.set(key, instance);
      obtain(this.#byAddress, address, () => instance);
      return { instance: instance as T, definition, config };
    } catch (error) {
      this.faults.push({
        address,
        message: messageOf(error),
        unset: error instanceof UnsetVariable ? error.variable : undefined,
      });
      return undefined;
    }
  }

  #programOf(spec: PluginSpec, files: Graph['files']): AppliedProgram | undefined {
    const file = fileOf(spec);
    if (file) return { path: file.path, content: files[file.digest] ?? '' };
    const secret = spec.secret_program;
    return secret && { path: secret.path, content: substitute(secret.text, this.dependencies.lookup), secret: true };
  }

  /** The plugin that it last began to build, and those that are built. */
  get progress(): { current?: Address; ready: Address[] } {
    return { current: this.#current, ready: [...this.#byAddress.keys()] };
  }

  instanceAt(address: Address): Instance | undefined {
    return this.#byAddress.get(address);
  }

  /** Notes the errors among `problems`, and says whether there were any. */
  report(address: BuildFault['address'], problems: readonly Problem[], under: string[] = []): boolean {
    const errors = problems.filter(({ severity }) => severity !== 'warning');
    for (const { path, message, unset } of errors) {
      const where = [...under, ...path].join('.');
      this.faults.push({ address, message: where ? `${where}: ${message}` : message, unset });
    }
    return errors.length > 0;
  }

  /** Its instances that `other` does not share: the ones to close when `other` is the builder that stays. */
  instancesNotIn(other: PluginBuilder | undefined): Instance[] {
    const kept = new Set(other ? other.#instances.values() : []);
    return [...this.#instances.values()].filter((instance) => !kept.has(instance));
  }
}
