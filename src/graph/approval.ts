// A wake that a person must approve before its actor gets it.
import { DEFAULTS } from './defaults';
import type { AuthorType } from './event';
import type { RouteSpec } from './specs';

export type ApprovalMode = 'never' | 'strangers' | 'always';

/** Why a wake needs approval. It has no `strangers` if its route asks for that of every wake. */
export interface ApprovalNeed {
  /** The first few authors that are not of the team. */
  strangers: string[];
}

export type ApprovalVerdict = 'approved' | 'rejected';

export interface ApprovalDecision {
  verdict: ApprovalVerdict;
  who: string;
  at: number;
}

const STRANGER_TYPES: readonly AuthorType[] = ['external', 'unknown'];

export function defaultApproval(isAgent: boolean | undefined): ApprovalMode {
  return isAgent ? DEFAULTS.agent.approval : 'never';
}

/** The types of stranger that the route's filter asks for by name. Under `strangers`, those need no approval. */
export function invitedTypes({ when }: Pick<RouteSpec, 'when'>): AuthorType[] {
  const wanted = [when.filter?.['provenance.author_type']].flat();
  return STRANGER_TYPES.filter((type) => wanted.includes(type));
}
