import type { ActorDefinition } from './actor';
import type { LoggerDefinition } from './logger';
import type { SourceDefinition } from './source';
import type { TransformDefinition } from './transform';

export type AnyDefinition = SourceDefinition | ActorDefinition | TransformDefinition | LoggerDefinition;
export type Role = AnyDefinition['role'];
export type DefinitionOf<R extends Role> = Extract<AnyDefinition, { role: R }>;

/** The built-in plugins, by role and by any of their names. */
export class Catalog {
  readonly #definitions: readonly AnyDefinition[];
  readonly #byName = new Map<string, AnyDefinition>();

  constructor(definitions: readonly AnyDefinition[]) {
    this.#definitions = definitions;
    for (const definition of definitions) {
      for (const name of [definition.name, ...(definition.aliases ?? [])]) {
        this.#byName.set(`${definition.role} ${name}`, definition);
      }
    }
  }

  find<R extends Role>(role: R, name: string): DefinitionOf<R> | undefined {
    return this.#byName.get(`${role} ${name}`) as DefinitionOf<R> | undefined;
  }

  all<R extends Role>(role: R): DefinitionOf<R>[] {
    return this.#definitions.filter((definition): definition is DefinitionOf<R> => definition.role === role);
  }
}
