import type { Address } from './address';
import type { RevisionRecord } from './records';
import type { NodeSpec, Settings } from './specs';

/** What a rollback undid. It holds until an apply brings that back on purpose. */
export interface RollbackHold {
  rollback: RevisionRecord;
  /** `undone` is absent for a node that the rollback added back, and `restored` for one that it removed. */
  nodes: { address: Address; undone?: NodeSpec; restored?: NodeSpec }[];
  settings?: { undone: Settings; restored: Settings };
  /** The texts that those nodes name, by digest. */
  files: Record<string, string>;
}
