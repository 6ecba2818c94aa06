import { digest } from '../../base/digest';
import type { JsonObject } from '../../base/json';
import type { Address } from '../../graph/address';
import type { Graph } from '../../graph/graph';
import { renameLiterals } from '../../graph/literals';
import type { ErrorPolicy, NodeSpec, PluginSpec } from '../../graph/specs';
import type { Catalog } from '../../sdk/catalog';
import { mapSecrets } from '../../sdk/config/secrets';
import type { ProjectFiles } from '../files/files';
import type { Names } from '../names';
import type { Report } from '../report';
import type { Attachments } from './attachments';
import type { Configs } from './configs';
import type { Plugin, PluginFinder } from './plugin-finder';

/** What the passes of one compilation share. */
export interface Context {
  files: ProjectFiles;
  catalog: Catalog;
  report: Report;
  names: Names;
  finder: PluginFinder;
  configs: Configs;
  attachments: Attachments;
  /** Nodes are added until the lints begin, and must not be listed before then. */
  graph: Omit<Graph, 'nodes'> & { nodes: Record<Address, NodeSpec> };
  /** The nodes that compiled without a mistake, for the routes that refer to them. */
  plugged: Map<Address, Plugged>;
  pollInterval: string;
}

export interface Plugged {
  spec: PluginSpec;
  plugin: Plugin;
  /** The config as the YAML has it. */
  written: JsonObject;
  /** A transform's `on_error`, if the YAML has one. */
  onError?: ErrorPolicy;
}

/** A digest of all that a route's spec and findings depend on, besides its own file. */
export function surroundingsOf({ plugged, names }: Context): string {
  const declared = [...plugged].filter(([address]) => names.sites.has(address));
  const facts = declared.map(([, { spec, plugin, written, onError }]) => [
    renameLiterals(spec, () => ''),
    // A short password could be guessed from a digest that it went into.
    mapSecrets(plugin.schema?.json, written, true, () => ''),
    onError,
    plugin.definition ? 0 : plugin.schema?.json,
  ]);
  return digest(JSON.stringify([facts, names.disabled.addresses]));
}
