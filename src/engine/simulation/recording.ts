// An event as replay needs it, and the reuse of what outside code decided about it.
import { digest } from '../../base/digest';
import { canonicalJson } from '../../base/json';
import type { OrgEvent } from '../../graph/event';
import { findNode, type Graph } from '../../graph/graph';
import type { StepRecord } from '../../graph/records';
import type { RouteSpec } from '../../graph/specs';
import { referencesIn } from '../../graph/variables';
import type { Verdict } from '../../sdk/transform';
import type { Step } from '../routing';
import { STAND_IN } from './simulated-graph';

/** What a script, an agent gate or a third party's transform decided. */
export interface Decision extends Pick<StepRecord, 'action' | 'reason' | 'failed' | 'output'> {
  route: string;
  /** From `chainsOf`. */
  chain: string;
}

/** What the past wakes of one route and actor have cost together. */
export interface PastCost {
  route: string;
  actor: string;
  wakes: number;
  usd: number;
}

/** One line of `events export`. Its names are those that the nodes had when it was read. */
export interface Recording {
  at: number;
  source: string;
  event: OrgEvent;
  bytes: number;
  hops: number;
  /** The route whose wake caused it. */
  caused_by?: string;
  happening?: string;
  decisions?: Decision[];
  /** Only on the first line. */
  costs?: PastCost[];
  /** When it was read: no event is missing up to then. */
  exported_at: number;
}

/**
 * For each of a route's transforms, a digest of what it and those before it do, whatever they are named.
 * The list ends at the first that uses one of `revalued`, since no record was made with that value.
 */
export function chainsOf(graph: Graph, route: RouteSpec, revalued: ReadonlySet<string> = new Set()): string[] {
  const chains: string[] = [];
  for (const { ref, config: override } of route.transforms ?? []) {
    const { plugin, config, script, program } = findNode(graph, 'transform', ref) ?? {};
    const doing = [chains.at(-1), plugin, { ...config, ...override }, (script ?? program)?.digest];
    if (referencesIn(doing).some(({ name }) => revalued.has(name))) break;
    chains.push(digest(canonicalJson(doing)).slice(0, 16));
  }
  return chains;
}

/** `steps`, with each one that does not run giving the answer that it gave at the time. */
export function withDecisions(
  steps: readonly Step[],
  chains: readonly string[],
  decisions: readonly Decision[],
): Step[] {
  return steps.map((step, position) => {
    if (step.transform !== STAND_IN) return step;
    const decision = decisions.find(({ chain }) => chain === chains[position]);
    if (!decision) return { ...step, unknown: { code: 'not_recorded', transform: step.name } };
    if (decision.action === 'defer') return { ...step, unknown: { code: 'not_decided', transform: step.name } };
    return { ...step, transform: { apply: () => verdictOf(decision) } };
  });
}

function verdictOf({ action, reason = '', failed, output }: Decision): Verdict {
  // The route's own `on_error` decides, which may be what has changed.
  if (failed) throw new Error(reason);
  return action === 'pass' ? { action, event: output } : { action: action as 'drop' | 'hold', reason };
}
