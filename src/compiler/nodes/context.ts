import type { JsonObject } from '../../base/json';
import type { Address } from '../../graph/address';
import type { Graph } from '../../graph/graph';
import type { ErrorPolicy, NodeSpec, PluginSpec } from '../../graph/specs';
import type { Catalog } from '../../sdk/catalog';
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
