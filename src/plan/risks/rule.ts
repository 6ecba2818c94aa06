import type { Literals } from '../../graph/literals';
import type { ReachChange } from '../../graph/reach';
import type { RiskNote } from '../../graph/risk';
import type { RollbackHold } from '../../graph/rollback-hold';
import type { GraphDiff } from '../diff';
import type { PluginFacts } from '../facts';
import type { Change } from '../plan';

/** What a rule may look at. */
export interface RiskContext {
  diff: GraphDiff;
  changes: readonly Change[];
  facts: PluginFacts;
  /** Nothing was applied before, or the project is new since the base. */
  isFirst: boolean;
  /** Absent on a first apply. */
  reach?: readonly ReachChange[];
  /** Absent when there is no store to ask. */
  holds?: readonly RollbackHold[];
  /** The secrets that are written in the YAML, if it was compiled for this plan. */
  literals?: Literals;
  /** The new fingerprint of each variable whose value has changed. */
  variables: Readonly<Record<string, string>>;
}

export type RiskRule = (context: RiskContext) => RiskNote[];
