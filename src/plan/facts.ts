import type { JsonObject } from '../base/json';
import type { Graph } from '../graph/graph';
import type { ConfigChange, RiskNote } from '../graph/risk';
import type { ActorSpec, PluginSpec, SourceSpec, TransformSpec } from '../graph/specs';

/** What planning needs to know of plugins. Of a third party's, whose code a plan never runs, little is known. */
export interface PluginFacts {
  isAgent(actor: ActorSpec): boolean;
  /** How long an attempt may take if the actor does not say. */
  timeout(actor: ActorSpec): string;
  /** Its runs stop when they have used what is left of its `spend`. */
  boundsCost(actor: ActorSpec): boolean;
  intake(source: SourceSpec): { poll?: string; push?: 'signed' | 'unsigned'; namespaces?: string[] };
  /** The config keys whose change makes the cursor start afresh. */
  cursorKeys(source: SourceSpec): readonly string[];
  /** It is there to hold events back or to thin them out. */
  isGuard(transform: TransformSpec): boolean;
  /** It keeps a memory of each route's events. */
  remembers(transform: TransformSpec): boolean;
  /** The variables that its secret fields use. */
  secrets(spec: PluginSpec): readonly string[];
  /** What its plugin says of a change to its config. */
  risks(spec: PluginSpec, change: ConfigChange<JsonObject>): RiskNote[];
  /** The names of the routes in each loop. */
  cycles(graph: Graph): string[][];
}
