// A risk is a change that a reviewer should look at twice. The plan finds most, and plugins state their own.
import type { Address } from './address';

/** `--fail-on` takes each of these, and docs/risks.md explains them. */
export const RISK_CODES = [
  'widened',
  'unsigned-source',
  'new-cycle',
  'guard-weakened',
  'approval-weakened',
  'budget-raised',
  'spend-raised',
  'batching-dropped',
  'max-hops-raised',
  'retention-cut',
  'identities-removed',
  'prompt-removed',
  'agent-access',
  'agent-secret',
  'secret-host',
  'variable-command',
  'dead-letters',
  'pause-lost',
  'policy-changed',
  'other-daemon',
  'rolled-back',
  'not-compared',
] as const;

export type RiskCode = (typeof RISK_CODES)[number];

/** A risk as a rule or a plugin states it. */
export interface RiskNote {
  code: RiskCode;
  /** Absent if it is about the plan as a whole. A plugin leaves it out, and the plan fills in the node's. */
  address?: Address;
  message: string;
  /**
   * The values that make it this exact change, from which its id is made. They leave out counts, times and wording,
   * so that a pull request and the apply after its merge give the same id.
   */
  identity: unknown;
}

export interface Risk extends Omit<RiskNote, 'identity'> {
  /** The instances of a module share one id for one edit. */
  id: string;
  /** Present if the project lists the id under `accept`. */
  accepted?: { reason: string };
}

/** An entry under `accept`. */
export interface Acceptance {
  risk: string;
  reason: string;
}

/** What a plugin is told of a node of its own that is added or changed. Configs still hold `${VARIABLE}` references. */
export interface ConfigChange<Config> {
  /** Absent if the node is new, or had another plugin. */
  before?: Config;
  after: Config;
  /** The variables that any node uses as a secret, before or after the change. */
  secrets: ReadonlySet<string>;
}
