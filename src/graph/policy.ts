// A policy once compiled. Policies are kept in a graph's settings, so that a plan shows when one changes or goes.
import type { JsonObject } from '../base/json';
import type { RouteSpec } from './specs';

export const REACH_RULES = ['never', 'only', 'always'] as const;

export interface ReachRule {
  /** With no source in the list, it means every source. */
  when: RouteSpec['when'] & { unsigned?: boolean };
  /** An actor must fit both lists. In its name, `*` stands for any text. */
  reaches: { actor?: string[]; connector?: string[] };
}

/** It has exactly one rule. */
export interface PolicySpec extends Partial<Record<(typeof REACH_RULES)[number], ReachRule>> {
  description?: string;
  require?: { of: string[]; schema: JsonObject };
}
