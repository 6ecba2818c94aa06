import { readPath } from '../base/dot-path';
import { type Kind, startsOf } from '../graph/address';
import type { Declaration } from './modules/expand';
import { type Site, within } from './report';

/** What `enabled: false` has left out, so that a name which leads there is told from one that is misspelt. */
export class Disabled {
  /** By address, the `enabled` of each node and module call. */
  readonly #sites = new Map<string, Site>();

  constructor(declarations: readonly Declaration[]) {
    for (const { list, value, site, scope } of declarations) {
      const name = readPath(value, ['id']) ?? readPath(value, ['name']);
      const kinds = list === 'connectors' ? ['source', 'actor'] : [list.slice(0, -1)];
      for (const kind of kinds) this.#sites.set(`${kind}.${scope.prefix}${name}`, within(site, 'enabled'));
    }
  }

  /** Where a node, or a module call around it, is disabled. */
  siteOf(kind: Kind | 'module', name: string): Site | undefined {
    if (this.#sites.size === 0) return undefined;
    const addresses = [`${kind}.${name}`, ...startsOf(name).map((module) => `module.${module}`)];
    return addresses.map((address) => this.#sites.get(address)).find(Boolean);
  }

  get addresses(): string[] {
    return [...this.#sites.keys()];
  }
}
